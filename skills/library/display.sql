-- The display's refresh period, and whether it is an emulator's, which draws without a real GPU.
CREATE OR REPLACE PERFETTO TABLE app_display AS
WITH ticks AS (
  SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap
  FROM (
    SELECT c.ts FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
    WHERE k.name = 'VSYNC-app' LIMIT 2000
  )
),
expected AS (
  SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap
  FROM (SELECT ts FROM expected_frame_timeline_slice WHERE upid IN (SELECT upid FROM app_processes) LIMIT 2000)
),
starts AS (SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap FROM app_marks WHERE step = 'frame'),
measured (period) AS (
  SELECT coalesce(
    (SELECT percentile(gap, 50) FROM ticks WHERE gap BETWEEN 4e6 AND 35e6 HAVING count(*) >= 5),
    -- Frames start on a vsync, but may skip some: they can show a faster display, never a slower.
    (SELECT percentile(gap, 50) FROM expected WHERE gap BETWEEN 4e6 AND 18e6 HAVING count(*) >= 10),
    (SELECT percentile(gap, 50) FROM starts WHERE gap BETWEEN 4e6 AND 18e6 HAVING count(*) >= 10),
    1e9 / 60
  )
),
rates (hz) AS (VALUES (30), (48), (60), (72), (90), (120), (144), (165))
SELECT
  hz, CAST(1e9 / hz AS INT) AS period,
  EXISTS (
    SELECT 1 FROM metadata
    WHERE name = 'android_build_fingerprint'
      AND regexp_extract(str_value, '(^generic|[/_]cf_|/sdk_|vsoc|/emu64|vbox86)') IS NOT NULL
    UNION ALL
    -- A text trace has no fingerprint, but the emulator's drivers run as services.
    SELECT 1 FROM process WHERE name GLOB '*.ranchu' OR name GLOB '*goldfish*'
  ) AS is_emulator
FROM rates, measured
ORDER BY abs(1e9 / hz - measured.period)
LIMIT 1;
