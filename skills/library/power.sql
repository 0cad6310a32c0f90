-- The app's wakelocks, from each of the three places where Android writes them.
--   is_open  it was still held when the recording stopped
CREATE OR REPLACE PERFETTO TABLE app_wakelocks AS
WITH app AS MATERIALIZED (SELECT upid, pid, uid FROM process WHERE upid = $upid),
-- `+longwake=10123:"tag"` once it has been held for a minute, and `-longwake=...` at its release.
marks AS (
  SELECT
    s.ts, s.name GLOB '+*' AS is_start, str_split(s.name, '"', 1) AS tag,
    lead(s.ts) OVER (PARTITION BY substr(s.name, 2) ORDER BY s.ts) AS next_ts
  FROM app
  CROSS JOIN track k ON k.name = 'battery_stats.longwake'
  CROSS JOIN slice s ON s.track_id = k.id AND s.name GLOB '?longwake=' || app.uid || ':*'
),
held AS (
  SELECT 1 AS origin, s.name AS tag, s.ts, s.dur
  FROM app
  CROSS JOIN track k ON k.type = 'app_wakelock_events'
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE extract_arg(s.arg_set_id, 'owner_pid') = app.pid
    OR app.uid IN (extract_arg(s.arg_set_id, 'owner_uid'), extract_arg(s.arg_set_id, 'work_uid'))
  UNION ALL
  SELECT 2, iif(k.name = 'WakeLocks', s.name, substr(s.name, 11, length(s.name) - 11)), s.ts, s.dur
  FROM process_track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.upid = $upid AND (k.name = 'WakeLocks' OR k.name GLOB 'WakeLock (*)')
  UNION ALL
  SELECT 3, tag, ts, coalesce(next_ts - ts, -1) FROM marks WHERE is_start
),
clipped AS (
  SELECT
    tag, max(ts, $start_ts) AS ts, min(iif(dur < 0, $end_ts, ts + dur), $end_ts) AS end_ts, dur < 0 AS is_open,
    origin = min(origin) OVER (PARTITION BY tag) AS is_best
  FROM held
)
SELECT tag, ts, end_ts - ts AS dur, is_open FROM clipped WHERE is_best AND end_ts >= ts;

-- Its jobs. JobScheduler writes `*job*<uid>package/service#id`.
CREATE OR REPLACE PERFETTO TABLE app_jobs AS
WITH jobs AS (
  SELECT
    str_split(str_split(s.name, '/', 1), '#', 0) AS service, str_split($process, ':', 0) AS package,
    s.ts, iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur
  FROM process_track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.name = 'JobScheduler' AND s.name GLOB '*[>:]' || str_split($process, ':', 0) || '/*'
)
SELECT iif(service GLOB '.*', package || service, service) AS service, ts, dur
FROM jobs
WHERE ts <= $end_ts AND ts + dur >= $start_ts;
