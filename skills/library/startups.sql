INCLUDE PERFETTO MODULE android.startup.startups;

-- The launches of the chosen process.
CREATE OR REPLACE PERFETTO TABLE app_startups AS
SELECT s.startup_id, s.package, s.startup_type AS type, s.ts, s.dur
FROM android_startups s
LEFT JOIN android_startup_processes p USING (startup_id)
WHERE (p.upid = $upid OR p.upid IS NULL AND s.package = $process)
  AND s.dur > 0 AND s.ts <= $end_ts AND s.ts + s.dur >= $start_ts
ORDER BY s.ts;
