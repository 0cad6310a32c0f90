-- The CPU samples of the main thread's stretches outside any section. Each has one owner:
--   is_hot  its function, if that ran there for three frames and five samples; otherwise the stretch
CREATE OR REPLACE PERFETTO TABLE app_stretch_samples AS
WITH inside AS (
  SELECT s.id, r.section, r.in_launch, k.origin, count(*) OVER (PARTITION BY k.blamed) AS samples
  FROM app_stretches r
  CROSS JOIN app_samples s ON s.ts >= r.ts AND s.ts < r.ts + r.dur AND +s.is_main
  CROSS JOIN app_stacks k USING (callsite_id)
)
SELECT
  id, section, in_launch, interval_ms,
  samples >= 5 AND samples * interval_ms >= 50
    AND (origin = 3 OR origin > 0 AND samples >= max(10, 0.1 * (SELECT count(*) FROM app_samples))) AS is_hot
FROM inside, app_sampling;
