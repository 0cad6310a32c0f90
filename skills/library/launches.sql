-- Every launch of the trace, as ActivityMetricsLogger and ActivityThread write them. Perfetto's
-- `android_startups` gives the same, but takes time by the square of the frames before Android 12.
--   upid  the process that resumed an activity in it; NULL if that was not recorded
--   type  cold, warm or hot; NULL if neither the system nor the process tells
--   is_reported  the system wrote it. Up to Android 9 it writes nothing for a hot start.
CREATE OR REPLACE PERFETTO TABLE all_launches AS
WITH steps AS MATERIALIZED (
  SELECT s.name, s.ts, s.track_id, t.upid
  FROM slice s CROSS JOIN thread_track k ON k.id = s.track_id CROSS JOIN thread t USING (utid)
  WHERE s.name GLOB 'activity[SR]*' AND t.is_main_thread AND s.name IN ('activityStart', 'activityResume')
  UNION ALL
  SELECT s.name, s.ts, s.track_id, t.upid
  FROM slice s CROSS JOIN thread_track k ON k.id = s.track_id CROSS JOIN thread t USING (utid)
  WHERE s.name = 'bindApplication' AND t.is_main_thread
),
-- From Android 13 on: `launchingActivity#7`, and at its end `launchingActivity#7:completed-cold:a.b`.
numbered AS MATERIALIZED (
  SELECT str_split(name, ':', 0) AS launch, str_split(name, ':', 1) AS outcome, str_split(name, ':', 2) AS package, ts, dur
  FROM slice WHERE name GLOB 'launchingActivity#*'
),
-- From Android 10 on, the wait begins with the intent, and a launch that succeeds says so.
logged AS MATERIALIZED (SELECT ts, name GLOB '*IntentStarted' AS is_intent, name FROM slice WHERE name GLOB 'MetricsLogger:*'),
intents AS MATERIALIZED (SELECT ts, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts FROM logged WHERE is_intent),
launching AS MATERIALIZED (
  SELECT str_split(s.name, ': ', 1) AS package, s.ts, s.ts + s.dur AS end_ts
  FROM slice s CROSS JOIN process_track k ON k.id = s.track_id CROSS JOIN process p USING (upid)
  WHERE s.name GLOB 'launching: *' AND coalesce(p.name, 'system_server') = 'system_server' AND s.dur > 0
),
era AS MATERIALIZED (
  SELECT coalesce(
    (SELECT int_value FROM metadata WHERE name = 'android_sdk_version'),
    (SELECT 33 FROM numbered WHERE outcome IS NOT NULL), (SELECT 29 FROM logged), 28
  ) AS sdk
),
found (package, type, ts, end_ts, upid) AS MATERIALIZED (
  SELECT DISTINCT e.package, nullif(substr(e.outcome, 11), ''), s.ts, s.ts + s.dur, NULL
  FROM era, numbered s JOIN numbered e USING (launch)
  WHERE sdk >= 33 AND s.outcome IS NULL AND s.dur > 0
    AND e.outcome IN ('completed', 'completed-cold', 'completed-warm', 'completed-hot')
  UNION ALL
  SELECT package, NULL, i.ts, end_ts, NULL
  FROM era, intents i JOIN launching l ON l.ts BETWEEN i.ts AND i.next_ts
  WHERE sdk BETWEEN 29 AND 32
    AND EXISTS (SELECT 1 FROM logged f WHERE f.name GLOB '*ActivityLaunchFinished' AND f.ts BETWEEN i.ts AND i.next_ts)
  GROUP BY i.ts HAVING count(*) = 1 AND end_ts <= i.next_ts
  UNION ALL
  SELECT package, NULL, ts, end_ts, NULL FROM era, launching WHERE sdk <= 28
  UNION ALL
  SELECT
    p.name, 'hot', r.ts,
    (SELECT ts + dur FROM slice f WHERE f.track_id = r.track_id AND f.ts > r.ts AND f.name GLOB 'Choreographer#doFrame*'),
    upid
  FROM era, steps r JOIN named_processes p USING (upid)
  WHERE sdk <= 28 AND r.name = 'activityResume'
    AND NOT EXISTS (SELECT 1 FROM launching l WHERE r.ts BETWEEN l.ts AND l.end_ts)
    -- The first activity of a new process is no hot start.
    AND r.ts IS NOT (
      SELECT min(first.ts) FROM steps b JOIN steps first ON first.upid = b.upid AND first.ts > b.ts
      WHERE b.upid = r.upid AND b.name = 'bindApplication' AND first.name = 'activityResume'
    )
),
shown AS MATERIALIZED (
  SELECT
    l.package, l.ts, s.upid,
    CASE WHEN NOT max(s.name = 'activityStart') THEN 'hot' WHEN max(s.name = 'bindApplication') THEN 'cold' ELSE 'warm' END AS type
  FROM found l CROSS JOIN steps s ON s.ts >= l.ts AND s.ts < l.end_ts CROSS JOIN named_processes p ON p.upid = s.upid
  WHERE p.name = l.package OR substr(p.name, 1, length(l.package) + 1) = l.package || ':'
    OR p.name = substr(l.package, -15)
    OR p.uid % 100000 IN (SELECT uid FROM package_list WHERE package_name = l.package)
  GROUP BY 1, 2, 3 HAVING max(s.name = 'activityResume')
)
SELECT
  package, coalesce(l.type, s.type) AS type, ts, end_ts - ts AS dur, coalesce(l.upid, s.upid) AS upid,
  l.upid IS NULL AS is_reported
FROM found l LEFT JOIN shown s USING (package, ts)
WHERE end_ts > ts
ORDER BY ts;
