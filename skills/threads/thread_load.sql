/* skill
title = "Thread load"
description = "Each of the app's threads: how long it ran, waited for a CPU and waited for the disk."
needs = ["sched"]
*/

/* table threads
[columns]
thread = ["text", "Its name."]
tid = ["int", "Its id."]
cpu_ms = ["ms", "Time running."]
runnable_ms = ["ms", "Time waiting for a CPU."]
io_ms = ["ms", "Time in uninterruptible sleep."]
runs = ["int", "How often it got a CPU."]
*/
WITH states AS (
  SELECT t.utid, t.name, t.tid, s.state, min(s.ts + s.dur, $end_ts) - max(s.ts, $start_ts) AS dur
  FROM app_threads t CROSS JOIN thread_state s USING (utid)
  WHERE s.dur > 0 AND s.ts < $end_ts AND s.ts + s.dur > $start_ts
)
SELECT
  name AS thread, tid, sum(dur * (state = 'Running')) / 1e6 AS cpu_ms,
  sum(dur * (state IN ('R', 'R+'))) / 1e6 AS runnable_ms, sum(dur * (state GLOB 'D*')) / 1e6 AS io_ms,
  sum(state = 'Running') AS runs
FROM states
GROUP BY utid
ORDER BY cpu_ms DESC
LIMIT 50;
