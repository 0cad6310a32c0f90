-- The stretches in which the kernel lost a CPU's events. Text traces mark where each one ends.
CREATE OR REPLACE PERFETTO TABLE app_losses AS
WITH marks AS MATERIALIZED (
  SELECT c.ts AS end_ts, CAST(substr(k.name, 20) AS INT) AS cpu
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.name GLOB 'Lost events on CPU *'
),
started AS (
  SELECT
    end_ts,
    coalesce(
      (SELECT ts FROM sched s WHERE s.ts < m.end_ts AND +s.cpu = m.cpu ORDER BY ts DESC LIMIT 1), end_ts - 1
    ) AS ts
  FROM marks m
)
SELECT ts, end_ts - ts AS dur FROM started ORDER BY ts;
