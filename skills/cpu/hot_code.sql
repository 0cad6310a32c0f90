/* skill
title = "Hot code"
description = """CPU samples by the app's deepest function on the stack. Samples in a section that \
the main-thread scene weighs are left to it, so that no time counts twice. So is a function that is \
a small part of the long stretches outside any section."""
scene = "cpu"
needs = ["samples"]

[parameters.main_ms]
type = "float"
default = 50.0
description = "This much on the main thread is a finding. On other threads it takes ten times that."
source = "Three frames at 60 Hz, as for sections."

[parameters.share_percent]
type = "float"
default = 1.0
description = "In a profile with no sections, so is this share of the samples. Code that is not the app's needs 10%, and the platform's on a worker a third."
source = "Our choice: less than this is not worth a change."
*/

/* table functions
[columns]
function = ["text", "The app's deepest function; on a stack with none, a library's or the platform's."]
on_main = ["bool", "Whether these samples are of the main thread."]
utid = ["int", "The thread of the heaviest stack."]
place = ["text", "The main thread, or other threads."]
samples = ["int", "Samples in it, and in the libraries and platform code that it called."]
all_samples = ["int", "All of the app's samples."]
share_percent = ["percent", "The first over the second."]
cpu_ms = ["ms", "The samples times the sampling interval."]
startup_ms = ["ms", "Of that, time in a launch."]
stacks = ["text", "The heaviest stacks."]
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "stack"
name = "function"
stacks = "stacks"
utid = "utid"
on_main = "on_main"

[claim]
when = "is_finding"
cost = "cpu_ms"
kind = "cpu"
text = """`{function}` ran for about {cpu_ms} on {place}, counting the library and platform code \
that it calls: {samples} of {all_samples} sample(s), or {share_percent}."""
suggestion = "Do less here, call it less often, or cache what it computes."
limit = 5
*/
WITH weighed AS MATERIALIZED (
  SELECT id FROM app_sections WHERE $section IS NOT NULL OR is_main AND is_felt
  UNION
  SELECT id FROM app_sections WHERE role = 'app' AND (section, is_main) IN (
    SELECT section, is_main FROM app_sections GROUP BY section, is_main
    HAVING sum(owned_ns) >= iif(is_main, 1, 10) * $main_ms * 1e6
  )
),
in_sections AS MATERIALIZED (
  SELECT s.id FROM weighed w
  CROSS JOIN app_moments m ON m.owner_id = w.id
  CROSS JOIN app_samples s ON s.ts >= m.ts AND s.ts < m.ts + m.dur AND +s.utid = m.utid
),
in_stretches AS MATERIALIZED (
  SELECT id FROM app_stretch_samples WHERE NOT is_hot AND section IN (
    SELECT section FROM app_stretches GROUP BY section
    HAVING max(dur) >= 1e6 * $main_ms OR sum(dur) >= 2e6 * $main_ms
  )
),
by_stack AS (
  SELECT callsite_id, is_main, utid, count(*) AS samples,
    sum(is_main AND EXISTS (SELECT 1 FROM app_startups l WHERE s.ts BETWEEN l.ts AND l.ts + l.dur)) AS in_launch
  FROM app_samples s
  WHERE +id NOT IN in_sections AND +id NOT IN in_stretches AND $section IS NULL
  GROUP BY callsite_id, is_main
),
ranked AS (
  SELECT *, row_number() OVER (PARTITION BY blamed, is_main ORDER BY samples DESC, callsite_id) AS rank
  FROM by_stack JOIN app_stacks USING (callsite_id)
),
functions AS (
  SELECT
    blamed, is_main, max(origin) AS origin, max(utid) FILTER (WHERE rank = 1) AS utid,
    sum(samples) AS samples, sum(samples) * (SELECT interval_ms FROM app_sampling) AS cpu_ms,
    sum(in_launch) * (SELECT interval_ms FROM app_sampling) AS startup_ms,
    (SELECT count(*) FROM app_samples) AS all_samples,
    group_concat(callsite_id || ':' || samples) FILTER (WHERE rank <= 40) AS stacks
  FROM ranked
  GROUP BY blamed, is_main
)
SELECT
  blamed AS function, is_main AS on_main, utid,
  iif(is_main, 'the main thread', 'background threads') AS place,
  samples, all_samples, 100.0 * samples / all_samples AS share_percent, cpu_ms, startup_ms, stacks,
  CASE
    WHEN origin < 3 AND (samples < max(10, 0.1 * all_samples) OR origin = 0) THEN FALSE
    -- A worker's stack that shows only the platform, such as a bare `read`, leads to no code.
    WHEN origin = 1 AND NOT is_main AND 3 * samples < all_samples THEN FALSE
    WHEN samples >= 3 AND cpu_ms >= iif(is_main, 1, 10) * $main_ms AND samples >= 0.01 * all_samples THEN TRUE
    ELSE 100.0 * samples / all_samples >= $share_percent AND samples >= min(3, all_samples)
      AND samples >= 0.1 * max(samples) OVER ()
      AND NOT EXISTS (SELECT 1 FROM app_sections)
  END AS is_finding
FROM functions
ORDER BY is_finding DESC, samples * iif(is_main, 10, 1) DESC, function
LIMIT 20;
