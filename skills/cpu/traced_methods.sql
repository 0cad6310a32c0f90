/* skill
title = "Traced methods"
description = """The app's methods in an ART method trace, the longest first. Tracing slows every \
call, so shares say more than times."""
needs = ["methods"]

[parameters.main_ms]
type = "float"
default = 50.0
for_breakdown = true
description = "A method with this much of the main thread is a finding. On other threads it takes twice that."
source = "Three frames at 60 Hz, as for sections."

[parameters.share_percent]
type = "float"
default = 4.0
for_breakdown = true
description = "So is one with this share of the app's work; on other threads, a tenth."
source = "Our choice."
*/

/* table methods
[columns]
method = ["text", "The method."]
on_main = ["bool", "Whether these calls are on the main thread."]
utid = ["int", "The thread of the longest call."]
calls = ["int", "Its calls. In a sampled trace, the runs of samples that hold it."]
total_ms = ["ms", "From entry to exit. Recursion counts once."]
stacks = ["text", "The longest call."]

[anchor]
type = "stack"
name = "method"
calls = "stacks"
unit = "ms"
utid = "utid"
on_main = "on_main"
count = "calls"
*/
WITH ours AS MATERIALIZED (
  SELECT name FROM (SELECT DISTINCT name FROM slice) WHERE app_frame_origin(app_method_name(name), '') = 3
),
calls AS (
  SELECT
    id, name, utid, is_main, dur,
    -- A call that begins before an earlier one has ended is inside it.
    max(0, min(ts + dur, $end_ts) - max(ts, $start_ts, coalesce(max(ts + dur) OVER (
      PARTITION BY name, utid ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0))) AS ns
  FROM app_slices WHERE +name IN ours
)
SELECT
  app_method_name(name) AS method, is_main AS on_main, utid, count(*) AS calls, sum(ns) / 1e6 AS total_ms,
  id || ':' || (max(dur) / 1e6) AS stacks
FROM calls
GROUP BY name, is_main
ORDER BY total_ms DESC, method
LIMIT 40;
