/* skill
title = "Processes"
description = "Each process, with the signs by which the app under test is told from bystanders."
*/

/* table processes
[columns]
upid = ["int", "The trace processor's id for the process."]
pid = ["int", "Its pid."]
name = ["text", "Its name, or its main thread's where the trace has no process names."]
is_app = ["bool", "Whether it runs under an app's uid, or is named like a package."]
launches = ["int", "How often it was launched."]
frames = ["int", "The frames that it drew."]
is_in_front = ["bool", "Whether it ended with the OOM score of the app in front."]
profile_rows = ["int", "Its CPU samples, heap allocations and heap dumps."]
section_ms = ["ms", "Its threads' time in outermost sections."]
*/
INCLUDE PERFETTO MODULE android.startup.startups;

WITH by_track AS MATERIALIZED (
  -- The engine filters its columns far faster than SQLite tests each row, so each sign has its own scan.
  SELECT track_id, sum(dur) AS dur, 0 AS frames FROM slice WHERE depth = 0 AND dur > 0 GROUP BY track_id
  UNION ALL
  SELECT track_id, 0, count(*) FROM slice WHERE depth = 0 AND name GLOB 'Choreographer#doFrame*' GROUP BY track_id
  UNION ALL
  -- Flutter and games draw on a thread of their own.
  SELECT track_id, 0, count(*) FROM slice WHERE depth = 0 AND name GLOB 'eglSwapBuffers*' GROUP BY track_id
),
sections AS MATERIALIZED (
  SELECT t.upid, sum(s.dur) AS dur, sum(s.frames) AS frames
  FROM by_track s
  CROSS JOIN thread_track k ON k.id = s.track_id
  CROSS JOIN thread t ON t.utid = k.utid
  GROUP BY t.upid
),
profiles AS MATERIALIZED (
  SELECT upid, sum(n) AS n
  FROM (
    SELECT upid, count(*) AS n FROM perf_sample JOIN thread USING (utid)
    WHERE callsite_id IS NOT NULL AND tid != 0 GROUP BY upid
    UNION ALL SELECT upid, count(*) FROM heap_profile_allocation GROUP BY upid
    UNION ALL SELECT DISTINCT upid, 1 FROM heap_graph_object
  )
  GROUP BY upid
),
in_front AS MATERIALIZED (
  SELECT k.upid
  FROM (
    -- One pass for all tracks: `counter` has no index by track.
    SELECT track_id, value, max(ts) FROM counter
    WHERE track_id IN (SELECT id FROM process_counter_track WHERE name = 'oom_score_adj')
    GROUP BY track_id
  ) last
  CROSS JOIN process_counter_track k ON k.id = last.track_id
  WHERE last.value = 0
),
named AS (
  SELECT
    upid, pid, uid,
    coalesce(
      -- A process that was forked during the trace can keep the zygote's name.
      iif(name IN ('zygote', 'zygote64', 'usap32', 'usap64', '<pre-initialized>'), NULL, name),
      (SELECT t.name FROM thread t WHERE t.upid = p.upid AND t.tid = p.pid AND t.name != 'main'),
      name,
      -- An hprof file has no pid, and a thread dump's may be made up.
      iif(pid BETWEEN 1 AND 1 << 22, 'pid ' || pid, 'the dumped app')
    ) AS name
  FROM process p
  WHERE pid != 0 OR upid IN (SELECT upid FROM profiles)
  UNION ALL
  -- A method trace has threads, but no process.
  SELECT NULL, NULL, NULL, 'the traced app' FROM sections WHERE upid IS NULL
    AND NOT EXISTS (SELECT 1 FROM sections WHERE upid IS NOT NULL)
)
SELECT
  p.upid, p.pid, p.name,
  coalesce(p.uid % 100000 >= 10000, p.name GLOB '*?.?*' AND p.name NOT GLOB '*[/@]*') AS is_app,
  (SELECT count(*) FROM android_startup_processes l WHERE l.upid = p.upid) AS launches,
  max(coalesce(s.frames, 0), coalesce(shown.frames, 0)) AS frames,
  coalesce(p.upid IN in_front, FALSE) AS is_in_front,
  coalesce(f.n, 0) AS profile_rows,
  coalesce(s.dur, 0) / 1e6 AS section_ms
FROM named p
LEFT JOIN sections s ON s.upid IS p.upid
LEFT JOIN (SELECT upid, count(*) AS frames FROM actual_frame_timeline_slice GROUP BY upid) shown ON shown.upid = p.upid
LEFT JOIN profiles f ON f.upid IS p.upid
ORDER BY section_ms DESC, p.upid;
