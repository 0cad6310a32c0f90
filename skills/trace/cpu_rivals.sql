/* skill
title = "Who had the CPU"
description = "For each interval in which a thread was runnable, what ran on the CPU that it got next."

[parameters.spans]
type = "text"
description = "`[[utid, ts, dur], …]`."
*/

/* table rivals
[columns]
span = ["int", "The interval's place in `spans`."]
utid = ["int", "A thread that ran."]
dur = ["int", "For how many nanoseconds of it."]
*/
WITH spans AS MATERIALIZED (
  SELECT key AS span, value ->> 0 AS utid, value ->> 1 AS ts, (value ->> 1) + (value ->> 2) AS end_ts
  FROM json_each($spans)
),
queued AS MATERIALIZED (
  SELECT
    *,
    (SELECT ucpu FROM sched s WHERE s.ts BETWEEN w.end_ts AND w.end_ts + 100000000 AND s.utid = w.utid) AS ucpu
  FROM spans w
)
SELECT w.span, s.utid, sum(min(w.end_ts, s.ts + s.dur) - max(w.ts, s.ts)) AS dur
FROM queued w
-- On a busy device no thread keeps its CPU for longer than this.
CROSS JOIN sched s ON s.ts BETWEEN w.ts - 100000000 AND w.end_ts AND s.ucpu = w.ucpu
CROSS JOIN thread t ON t.utid = s.utid
WHERE s.ts < w.end_ts AND s.ts + s.dur > w.ts AND t.tid != 0 AND s.utid != w.utid
GROUP BY 1, 2;
