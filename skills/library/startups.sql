-- The launches of the chosen process.
--   is_inferred  the system's side was not recorded, so it runs from the process's first sign of
--                life to its first frame, and is a little shorter than the user's wait
CREATE OR REPLACE PERFETTO TABLE app_startups AS
WITH reported AS MATERIALIZED (
  SELECT DISTINCT
    package, type, ts,
    iif(is_reported, dur, coalesce((SELECT min(d.ts + d.dur) FROM app_draws d WHERE d.ts > l.ts) - ts, dur)) AS dur,
    FALSE AS is_inferred
  FROM all_launches l
  WHERE upid IN (SELECT upid FROM app_processes) OR upid IS NULL AND package = $process
),
cold AS MATERIALIZED (
  SELECT
    coalesce(
      -- A process from the zygote's pool is forked long before it is used.
      (SELECT start_ts FROM app_processes WHERE start_ts BETWEEN b.ts - 1e9 AND b.ts), b.ts
    ) AS ts,
    (SELECT min(ts + dur) FROM app_draws WHERE ts > b.ts) AS end_ts
  FROM app_marks b
  WHERE b.step = 'bind'
    -- A process that starts for a service or a broadcast has no activity waiting behind it.
    AND EXISTS (SELECT 1 FROM app_marks WHERE step = 'start' AND ts BETWEEN b.ts AND b.ts + b.dur + 1e9)
    AND NOT EXISTS (SELECT 1 FROM reported r WHERE r.ts + r.dur > b.ts AND r.ts < b.ts + b.dur + 1e9)
)
SELECT *
FROM (
  SELECT * FROM reported
  UNION ALL
  SELECT str_split($process, ':', 0), 'cold', ts, end_ts - ts, TRUE FROM cold
)
WHERE ts <= $end_ts AND ts + dur >= $start_ts
ORDER BY ts;

-- The same launches, with their displays.
--   first_ts  the end of the first frame; `full_ts`, of the one after `reportFullyDrawn()`
--   end_ts    when the user's wait was over
CREATE OR REPLACE PERFETTO TABLE app_launches AS
WITH launches AS (SELECT *, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts FROM app_startups),
shown AS MATERIALIZED (
  SELECT
    package, type, ts, dur, is_inferred,
    (SELECT min(ts + dur) FROM app_draws WHERE ts BETWEEN l.ts AND l.ts + l.dur) AS first_ts,
    (
      SELECT min(ts + dur) FROM app_draws
      WHERE ts BETWEEN l.ts AND l.next_ts AND ts + ui_dur >= (
        SELECT min(ts) FROM app_marks WHERE step = 'fully drawn' AND ts BETWEEN l.ts AND l.next_ts
      )
    ) AS full_ts
  FROM launches l
)
SELECT *, max(ts + dur, coalesce(full_ts, 0)) AS end_ts FROM shown ORDER BY ts;
