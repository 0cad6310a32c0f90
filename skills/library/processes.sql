-- Every process of the trace, under the best name that the trace has for it. Many traces have no
-- process list, and know a process at most by its main thread, whose name keeps 15 characters.
--   has_name  false for a name that we made up, such as `pid 9305`
CREATE OR REPLACE PERFETTO TABLE named_processes AS
WITH mains AS MATERIALIZED (
  SELECT t.upid, max(t.name) AS name
  FROM thread t CROSS JOIN process p ON p.upid = t.upid
  WHERE t.tid = p.pid AND t.name NOT IN ('main', '<...>', 'zygote', 'zygote64', 'usap32', 'usap64', '<pre-initialized>')
  GROUP BY t.upid
),
given AS MATERIALIZED (
  SELECT
    p.upid, p.pid, p.uid, p.start_ts, p.end_ts, p.name AS listed,
    -- A process that was forked during the trace can keep the zygote's name.
    iif(p.name IS NULL OR p.name IN ('zygote', 'zygote64', 'usap32', 'usap64', '<pre-initialized>'), m.name, p.name) AS name
  FROM process p LEFT JOIN mains m USING (upid)
),
-- What a process says of itself, surest first: its windows, its input queue and its code's path.
signs (upid, place, ts, package) AS MATERIALIZED (
  SELECT upid, 1, 0, coalesce(
    regexp_extract(layer_name, '([[:alnum:]_]+\.[[:alnum:]_.]+)/'),
    iif(layer_name GLOB 'TX - StatusBar#*' OR layer_name GLOB 'TX - NotificationShade#*', 'com.android.systemui', NULL)
  )
  FROM (SELECT DISTINCT upid, layer_name FROM actual_frame_timeline_slice)
  -- The window manager animates other processes' windows under such names.
  WHERE layer_name NOT GLOB '*Surface(name=*'
  UNION ALL
  SELECT upid, 2, 0, regexp_extract(name, '^aq:pending:([[:alnum:]_]+\.[[:alnum:]_.]+)/')
  FROM process_counter_track WHERE name GLOB 'aq:pending:*'
  UNION ALL
  SELECT t.upid, 3, s.ts, regexp_extract(s.name, '/([[:alnum:]_]+\.[[:alnum:]_.]+)-[^/]*/base\.apk')
  FROM slice s CROSS JOIN thread_track k ON k.id = s.track_id CROSS JOIN thread t USING (utid)
  WHERE s.name GLOB '*/data/app/*/base.apk*'
),
own AS MATERIALIZED (
  SELECT upid, package, min(place * 1e18 + ts)
  FROM signs CROSS JOIN given USING (upid)
  WHERE package IS NOT NULL AND (name IS NULL OR length(name) = 15 AND substr(package, -15) = name)
  GROUP BY upid
),
-- The long names that anything in the trace gives, by their ends.
whole AS MATERIALIZED (
  SELECT substr(name, -15) AS cut, max(name) AS name
  FROM (SELECT name FROM given UNION SELECT package_name FROM package_list UNION SELECT package FROM signs)
  WHERE length(name) > 15 AND name GLOB '*.*' AND name NOT GLOB '*/*'
  GROUP BY 1 HAVING count(*) = 1
),
named AS (
  SELECT g.upid, g.pid, g.uid, g.start_ts, g.end_ts, coalesce(o.package, w.name, g.name, g.listed) AS name
  FROM given g LEFT JOIN own o USING (upid) LEFT JOIN whole w ON w.cut = g.name
)
SELECT
  upid, pid, uid, start_ts, end_ts, name IS NOT NULL AS has_name,
  -- A heap dump's or a thread dump's pid may be made up.
  coalesce(name, iif(pid BETWEEN 1 AND 1 << 22, 'pid ' || pid, 'the dumped app')) AS name
FROM named
ORDER BY upid;

-- The chosen process, and its other lives: an app that is killed or restarted keeps its name.
CREATE OR REPLACE PERFETTO TABLE app_processes AS
SELECT p.upid, p.pid, p.name, p.start_ts, p.end_ts
FROM named_processes chosen CROSS JOIN named_processes p
WHERE chosen.upid = $upid
  AND (p.upid = $upid OR NOT $is_one_process AND p.name = chosen.name AND coalesce(p.uid = chosen.uid, TRUE))
UNION ALL
-- A method trace has threads, but no process.
SELECT NULL, NULL, $process, NULL, NULL WHERE $upid IS NULL;

-- Every thread of the trace.
--   is_merged  it stands for all other processes' threads on one CPU, as `cpu-3` does in a trace that
--              ProfilingManager has redacted; so its name tells nothing
CREATE OR REPLACE PERFETTO VIEW named_threads AS
SELECT t.utid, t.tid, t.name, t.upid, p.name IS 'Other-Processes' AS is_merged
FROM thread t LEFT JOIN process p USING (upid);
