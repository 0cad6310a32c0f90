/* skill
title = "One thread's timeline"
description = "The slices and activities of one of the app's threads that are long enough to draw."

[parameters.tid]
type = "int"
description = "The thread."

[parameters.ts]
type = "int"
description = "Where to start."

[parameters.dur]
type = "int"
description = "How long to go on, in nanoseconds."
*/

/* table spans
[columns]
depth = ["int", "A slice's depth, or -1 for an activity."]
name = ["text", "The slice or the activity."]
start_ms = ["ms", "From `ts` on."]
length_ms = ["ms", "Its part within the interval."]
*/
WITH spans AS (
  SELECT depth, name, ts, dur FROM app_slices
  WHERE utid IN (SELECT utid FROM app_threads WHERE tid = $tid) AND depth < 6
  UNION ALL
  SELECT -1, s.activity, s.ts, s.dur
  FROM app_threads t CROSS JOIN app_states s USING (utid)
  WHERE t.tid = $tid AND s.ts < $ts + $dur AND s.ts + s.dur > $ts
)
SELECT * FROM (
  SELECT
    depth, substr(name, 1, 120) AS name, (max(ts, $ts) - $ts) / 1e6 AS start_ms,
    (min(ts + dur, $ts + $dur) - max(ts, $ts)) / 1e6 AS length_ms
  FROM spans
  WHERE length_ms > $dur / 1e6 / 400
  ORDER BY length_ms DESC
  LIMIT 150
)
ORDER BY depth, start_ms;
