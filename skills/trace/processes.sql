/* skill
title = "Processes"
description = "Each process, with the signs by which the app under test is told from bystanders."
*/

/* table processes
[columns]
upid = ["int", "The trace processor's id for the process."]
pid = ["int", "Its pid."]
name = ["text", "Its name; where the trace has no process list, the best that its threads and windows give."]
is_app = ["bool", "Whether it runs under an app's uid; or else has an app's frames, or is named like a package."]
launches = ["int", "How often it was launched."]
frames = ["int", "The frames that it drew."]
is_in_front = ["bool", "Whether it ended with the OOM score of the app in front."]
profile_rows = ["int", "Its CPU samples, heap allocations and heap dumps."]
section_ms = ["ms", "Its threads' time in outermost sections."]
has_name = ["bool", "Whether the trace gives any name for it."]
uid = ["int", "Its uid."]
inputs = ["int", "The touches and keys that it handled."]
anrs = ["int", "The ANRs that the system reported for its name."]
cpu_ms = ["ms", "Its time running; measured only where no process drew a frame or was profiled."]
first_ts = ["ns", "The start of its first section."]
last_ts = ["ns", "The start of its last."]
*/
-- The engine filters its columns far faster than SQLite tests each row, so each sign has its own scan.
WITH counted (track_id, sign, n) AS MATERIALIZED (
  SELECT track_id, 'draw', count(*) FROM slice WHERE name GLOB 'DrawFrame*' GROUP BY track_id
  -- Flutter and games draw on a thread of their own.
  UNION ALL SELECT track_id, 'swap', count(*) FROM slice WHERE name GLOB 'eglSwapBuffers*' GROUP BY track_id
  UNION ALL SELECT track_id, 'swap', count(*) FROM slice WHERE name = 'QueuePresentKHR' GROUP BY track_id
  UNION ALL SELECT track_id, 'tick', count(*) FROM slice WHERE name GLOB 'Choreographer#doFrame*' GROUP BY track_id
  UNION ALL SELECT track_id, 'input', count(*) FROM slice WHERE name GLOB 'deliverInputEvent*' GROUP BY track_id
),
signs AS MATERIALIZED (
  SELECT
    t.upid, total(n) FILTER (WHERE sign = 'input') AS inputs,
    max(sign IN ('draw', 'tick')) AS has_views,
    -- An app can ask for every vsync and draw nothing. That counts only where no drawing was recorded.
    iif(
      EXISTS (SELECT 1 FROM counted WHERE sign IN ('draw', 'swap')),
      max(total(n) FILTER (WHERE sign = 'draw'), total(n) FILTER (WHERE sign = 'swap')),
      total(n) FILTER (WHERE sign = 'tick')
    ) AS frames
  FROM counted c CROSS JOIN thread_track k ON k.id = c.track_id CROSS JOIN thread t USING (utid)
  GROUP BY t.upid
),
shown AS MATERIALIZED (
  -- The other rows are SurfaceFlinger's own, and the window manager's animations.
  SELECT upid, count(*) AS frames FROM actual_frame_timeline_slice
  WHERE surface_frame_token IS NOT NULL AND coalesce(layer_name, '') NOT GLOB '*Surface(name=*'
  GROUP BY upid
),
sections AS MATERIALIZED (
  SELECT t.upid, sum(s.dur) AS dur, min(s.first_ts) AS first_ts, max(s.last_ts) AS last_ts
  FROM (
    SELECT track_id, sum(dur) AS dur, min(ts) AS first_ts, max(ts) AS last_ts
    FROM slice WHERE depth = 0 AND dur > 0 GROUP BY track_id
    UNION ALL
    -- An app that hangs, or that lost an end marker, may have no section but one that is still open.
    SELECT track_id, trace_end() - ts, ts, ts FROM slice WHERE depth = 0 AND dur < 0
  ) s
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
running AS MATERIALIZED (
  SELECT t.upid, sum(s.dur) AS dur
  FROM (
    SELECT utid, sum(dur) AS dur
    -- This is the costliest sign, and the weakest.
    FROM (SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM signs WHERE frames) AND NOT EXISTS (SELECT 1 FROM profiles) LIMIT 1)
    CROSS JOIN sched WHERE dur > 0 GROUP BY utid
  ) s
  CROSS JOIN thread t USING (utid)
  GROUP BY t.upid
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
anrs AS MATERIALIZED (
  SELECT regexp_extract(name, '^ErrorId:([^ #]+)') AS name, count(*) AS n FROM track WHERE name GLOB 'ErrorId:*#*' GROUP BY 1
),
launched AS MATERIALIZED (SELECT upid, count(*) AS n FROM all_launches GROUP BY upid),
named AS (
  SELECT upid, pid, uid, name, has_name FROM named_processes WHERE pid != 0 OR upid IN (SELECT upid FROM profiles)
  UNION ALL
  -- A method trace has threads, but no process.
  SELECT NULL, NULL, NULL, 'the traced app', FALSE FROM sections WHERE upid IS NULL
    AND NOT EXISTS (SELECT 1 FROM sections WHERE upid IS NOT NULL)
)
SELECT
  p.upid, p.pid, p.name,
  coalesce(
    p.uid % 100000 >= 10000,
    -- A name that was cut to 15 characters may look like no package.
    c.has_views IS TRUE AND p.name NOT IN ('system_server', 'surfaceflinger')
    OR p.name GLOB '*?.?*' AND p.name NOT GLOB '*[/@-]*' AND str_split(p.name, '.', 0) NOT IN ('vendor', 'media')
      AND p.name NOT GLOB 'android.hardware.*'
  ) AS is_app,
  coalesce(l.n, 0) AS launches,
  max(coalesce(c.frames, 0), coalesce(shown.frames, 0)) AS frames,
  coalesce(p.upid IN in_front, FALSE) AS is_in_front,
  coalesce(f.n, 0) AS profile_rows,
  coalesce(s.dur, 0) / 1e6 AS section_ms,
  p.has_name, p.uid, coalesce(c.inputs, 0) AS inputs, coalesce(a.n, 0) AS anrs,
  coalesce(r.dur, 0) / 1e6 AS cpu_ms, s.first_ts, s.last_ts
FROM named p
LEFT JOIN sections s ON s.upid IS p.upid
LEFT JOIN signs c ON c.upid IS p.upid
LEFT JOIN shown ON shown.upid = p.upid
LEFT JOIN launched l ON l.upid = p.upid
LEFT JOIN profiles f ON f.upid IS p.upid
LEFT JOIN running r ON r.upid = p.upid
LEFT JOIN anrs a ON a.name = p.name
ORDER BY section_ms DESC, p.upid;
