-- The app's samples of CPU time. A tracepoint's samples and a thread dump's are not that.
CREATE OR REPLACE PERFETTO TABLE app_samples AS
SELECT s.id, s.ts, s.utid, s.callsite_id, t.is_main
FROM perf_sample s
JOIN app_threads t USING (utid)
WHERE s.callsite_id IS NOT NULL AND s.ts BETWEEN $start_ts AND $end_ts
  AND s.perf_session_id NOT IN (
    SELECT perf_session_id FROM perf_counter_track
    WHERE is_timebase AND name NOT GLOB '*clock*' AND name NOT GLOB '*cycles*'
  )
ORDER BY s.ts;

-- The time that one sample stands for: by the config's rate, or else by the usual gap.
CREATE OR REPLACE PERFETTO TABLE app_sampling AS
SELECT coalesce(
  (
    SELECT 1e3 / nullif(CAST(regexp_extract(str_value, '[ _]frequency: (\d+)') AS INT), 0)
    FROM metadata WHERE name = 'trace_config_pbtxt'
  ),
  (
    SELECT percentile(gap, 25) / 1e6
    FROM (SELECT ts - lag(ts) OVER (PARTITION BY utid ORDER BY ts) AS gap FROM app_samples)
    WHERE gap > 0
  ),
  0
) AS interval_ms;
