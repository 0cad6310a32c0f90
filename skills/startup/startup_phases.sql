/* skill
title = "Startup phases"
description = "The longest launch, step by step, with what the main thread did in each step."
scene = "startup"
needs = ["startup"]
*/

/* table phases
[columns]
phase = ["text", "The step. It lasts until the next one begins."]
ts = ["ns", "Its start."]
duration_ms = ["ms", "Its length."]
percent = ["percent", "Its share of the launch."]
cpu_ms = ["ms", "The main thread's time running."]
runnable_ms = ["ms", "Its time waiting for a CPU."]
io_ms = ["ms", "Its time in uninterruptible sleep."]
*/
WITH launch AS MATERIALIZED (SELECT ts, dur, ts + dur AS end_ts FROM app_startups ORDER BY dur DESC LIMIT 1),
names (step, phase) AS (
  VALUES ('bind', 'application'), ('start', 'activity start'), ('resume', 'activity resume'), ('frame', 'first frame')
),
starts AS (
  SELECT 'system and process start' AS phase, ts FROM launch
  UNION ALL
  SELECT phase, min(m.ts)
  FROM launch l CROSS JOIN app_marks m ON m.ts BETWEEN l.ts AND l.end_ts JOIN names USING (step)
  GROUP BY phase
),
phases AS MATERIALIZED (
  SELECT phase, s.ts, lead(s.ts, 1, l.end_ts) OVER (ORDER BY s.ts) AS end_ts FROM starts s, launch l
),
states AS MATERIALIZED (
  SELECT s.ts, s.dur, s.state
  FROM launch l CROSS JOIN app_threads t CROSS JOIN thread_state s ON s.utid = t.utid AND s.ts < l.end_ts
  WHERE t.is_main AND s.dur > 0 AND s.ts + s.dur > l.ts
),
cut AS (
  SELECT p.*, s.state, min(p.end_ts, s.ts + s.dur) - max(p.ts, s.ts) AS dur
  FROM phases p LEFT JOIN states s ON s.ts < p.end_ts AND s.ts + s.dur > p.ts
)
SELECT
  phase, ts, (end_ts - ts) / 1e6 AS duration_ms, 100.0 * (end_ts - ts) / (SELECT dur FROM launch) AS percent,
  sum(dur * (state = 'Running')) / 1e6 AS cpu_ms, sum(dur * (state IN ('R', 'R+'))) / 1e6 AS runnable_ms,
  sum(dur * (state GLOB 'D*')) / 1e6 AS io_ms
FROM cut
GROUP BY phase
ORDER BY ts;
