/* skill
title = "Hot code"
description = "CPU samples by the app's deepest function on the stack."
needs = ["samples"]

[parameters.main_ms]
type = "float"
default = 50.0
for_breakdown = true
description = "A function with this much of the main thread is a finding. On other threads it takes twice that."
source = "Three frames at 60 Hz, as for sections."

[parameters.share_percent]
type = "float"
default = 4.0
for_breakdown = true
description = "In a profile with no sections, so is one with this share of the app's work; on other threads, a tenth."
source = "Our choice: less than this is not worth a change."
*/

/* table functions
[columns]
function = ["text", "The app's deepest function; on a stack with none, a library's or the platform's."]
on_main = ["bool", "Whether these samples are of the main thread."]
utid = ["int", "The thread of the heaviest stack."]
samples = ["int", "Samples in it, and in the libraries and platform code that it called."]
all_samples = ["int", "All of the app's samples."]
share_percent = ["percent", "The first over the second."]
cpu_ms = ["ms", "The samples times the sampling interval."]
stacks = ["text", "The heaviest stacks."]

[anchor]
type = "stack"
name = "function"
stacks = "stacks"
utid = "utid"
on_main = "on_main"
*/
WITH ranked AS (
  SELECT *, row_number() OVER (PARTITION BY blamed, is_main ORDER BY samples DESC, callsite_id) AS rank
  FROM (SELECT callsite_id, is_main, utid, count(*) AS samples FROM app_samples GROUP BY 1, 2)
  JOIN app_stacks USING (callsite_id)
)
SELECT
  blamed AS function, is_main AS on_main, max(utid) FILTER (WHERE rank = 1) AS utid, sum(samples) AS samples,
  all_samples, 100.0 * sum(samples) / all_samples AS share_percent, sum(samples) * interval_ms AS cpu_ms,
  group_concat(callsite_id || ':' || samples) FILTER (WHERE rank <= 40) AS stacks
FROM ranked, app_sampling, (SELECT count(*) AS all_samples FROM app_samples)
GROUP BY blamed, is_main
ORDER BY samples DESC, function
LIMIT 20;
