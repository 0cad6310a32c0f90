-- The counters of the app's memory, in bytes; of every process, where there is no app.
--   step  the change since the value before
CREATE OR REPLACE PERFETTO TABLE app_memory AS
WITH known (name, what, scale) AS (VALUES
  ('mem.rss.anon', 'anonymous resident memory', 1), ('Heap size (KB)', 'Java heap', 1024),
  ('Bitmap Memory', 'bitmap memory', 1), ('GPU Memory', 'GPU memory', 1)
)
SELECT
  k.upid, what, c.ts, c.value * scale AS size,
  (c.value - lag(c.value) OVER (PARTITION BY k.upid, what ORDER BY c.ts)) * scale AS step
FROM process_counter_track k
JOIN known USING (name)
CROSS JOIN counter c ON c.track_id = k.id
WHERE (k.upid = $upid OR $process IS NULL) AND c.ts BETWEEN $start_ts AND $end_ts;
