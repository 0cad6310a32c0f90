-- Each CPU whose frequency was recorded. A little core is one of those with the lowest top speed.
CREATE OR REPLACE PERFETTO TABLE app_cpus AS
WITH seen AS MATERIALIZED (
  SELECT k.cpu, k.id AS track_id, (SELECT max(value) FROM counter WHERE track_id = k.id) AS top_khz
  FROM cpu_counter_track k
  WHERE k.name = 'cpufreq'
),
ranked AS (
  SELECT s.*, coalesce(c.capacity, s.top_khz) AS size FROM seen s LEFT JOIN cpu c ON c.cpu = s.cpu
)
SELECT cpu, track_id, top_khz, size = min(size) OVER () AND size < 0.85 * max(size) OVER () AS is_little
FROM ranked
ORDER BY cpu;
