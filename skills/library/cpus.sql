-- Each CPU whose frequency was recorded.
--   top_khz    its highest clock, as the kernel lists it or else as far as the trace shows
--   is_little  it is in the slowest cluster, which is numbered first, of a device that has faster ones
CREATE OR REPLACE PERFETTO TABLE app_cpus AS
WITH seen AS MATERIALIZED (
  SELECT
    k.cpu, k.id AS track_id, c.capacity,
    max(
      coalesce((SELECT max(value) FROM counter WHERE track_id = k.id), 0),
      coalesce((SELECT max(freq) FROM cpu_available_frequencies f WHERE f.cpu = k.cpu), 0)
    ) AS top_khz
  FROM cpu_counter_track k LEFT JOIN cpu c ON c.cpu = k.cpu
  WHERE k.name = 'cpufreq'
),
sized AS (SELECT *, coalesce(capacity, top_khz) AS size FROM seen WHERE top_khz > 0)
SELECT
  cpu, track_id, top_khz,
  size = first_value(size) OVER (ORDER BY cpu) AND size < 0.9 * max(size) OVER () AND top_khz < 2.5e6 AS is_little
FROM sized
ORDER BY cpu;
