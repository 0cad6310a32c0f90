-- The waits that the app's user felt, as intervals on threads. They are the roots of the breakdown.
-- Those of one kind never overlap on a thread; those of different kinds may.
--   kind   startup, freeze, input, frames or tasks; or selection, which stands for all of them
--   wait   tells the waits of one kind apart: a launch's start, a frame's id
--   stage  of a launch: system, main, render, full display. Of a frame: as in app_frame_parts.
CREATE OR REPLACE PERFETTO TABLE app_felt AS
WITH main AS MATERIALIZED (
  SELECT utid FROM app_threads ORDER BY is_main DESC, upid IS NOT $upid, utid LIMIT 1
),
launches AS MATERIALIZED (
  SELECT
    l.*, coalesce(m.utid, (SELECT utid FROM main)) AS utid, coalesce(m.ts, l.ts) AS begin_ts,
    r.utid AS render_utid,
    min(l.end_ts, coalesce(iif(r.utid IS NULL, l.first_ts, d.ts + d.ui_dur), l.ts + l.dur)) AS handed_ts,
    min(l.end_ts, coalesce(l.first_ts, l.ts + l.dur)) AS drawn_ts
  FROM app_launches l
  LEFT JOIN app_marks m ON m._auto_id = (
    SELECT min(_auto_id) FROM app_marks
    WHERE step IN ('bind', 'start', 'resume', 'frame') AND ts BETWEEN l.ts AND l.ts + l.dur
  )
  LEFT JOIN app_draws d ON d.ts = (SELECT min(ts) FROM app_draws WHERE ts BETWEEN l.ts AND l.ts + l.dur)
  LEFT JOIN app_marks r ON r.id = d.draw_id
),
-- Whatever kept the main thread from its next message for three frames at 60 Hz.
tasks AS MATERIALIZED (
  SELECT t.utid, t.ts, t.ts + t.dur AS end_ts
  FROM app_sections s CROSS JOIN app_tree t ON t.id = s.id
  WHERE s.is_main AND s.dur >= 50e6 AND t.depth = 0
  UNION ALL
  SELECT utid, ts, ts + dur FROM app_stretches WHERE dur >= 50e6
),
waits (kind, wait, stage, utid, ts, end_ts) AS (
  SELECT 'startup', ts, 'system', utid, ts, begin_ts FROM launches
  UNION ALL SELECT 'startup', ts, 'main', utid, begin_ts, handed_ts FROM launches
  UNION ALL SELECT 'startup', ts, 'render', render_utid, handed_ts, drawn_ts FROM launches
  UNION ALL
  SELECT 'startup', ts, iif(full_ts > drawn_ts, 'full display', 'main'), utid, drawn_ts, end_ts FROM launches
  UNION ALL SELECT 'freeze', ts, NULL, utid, ts, ts + dur FROM app_freezes
  UNION ALL
  SELECT 'input', i.ts, NULL, utid, i.ts - coalesce(delay, 0), i.ts + dur FROM app_inputs i, main
  WHERE coalesce(delay, 0) + dur >= 100e6
  UNION ALL
  SELECT 'frames', f.id, p.stage, p.utid, p.ts, p.ts + p.dur
  FROM app_jank CROSS JOIN app_frame_parts p CROSS JOIN app_frames f ON f.id = p.frame_id
  WHERE is_felt AND NOT f.in_launch
  UNION ALL SELECT 'tasks', ts, NULL, utid, ts, end_ts FROM tasks
),
selected (kind, wait, stage, utid, ts, end_ts) AS (
  SELECT 'selection', s.ts, NULL, s.utid, s.ts, s.ts + s.dur
  FROM app_tree s
  WHERE $section IS NOT NULL AND s.in_focus AND NOT s.outer_in_focus
  UNION ALL
  SELECT 'selection', $start_ts, NULL, utid, $start_ts, $end_ts FROM app_threads
  WHERE $section IS NULL AND (tid = $only_tid OR $only_tid IS NULL AND $selected IS NOT NULL AND utid IN main)
),
apart AS (
  SELECT
    kind, wait, stage, utid, min(end_ts, $end_ts) AS end_ts,
    max(ts, $start_ts, coalesce(max(end_ts) OVER (
      PARTITION BY kind, utid, iif(utid IS NULL, stage, '') ORDER BY ts
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0)) AS ts
  FROM (
    SELECT * FROM selected UNION ALL SELECT * FROM waits WHERE NOT EXISTS (SELECT 1 FROM selected)
  )
  WHERE end_ts > ts
)
SELECT kind, wait, stage, utid, ts, end_ts - ts AS dur FROM apart WHERE end_ts > ts ORDER BY ts;

-- The app's own async sections.
CREATE OR REPLACE PERFETTO TABLE app_async AS
SELECT s.id, s.name, s.ts, s.dur
FROM app_processes p CROSS JOIN process_track k USING (upid) CROSS JOIN slice s ON s.track_id = k.id
WHERE (k.type GLOB 'atrace_async_slice*' OR k.type GLOB '*track_event*')
  AND s.dur >= 1e6 AND s.ts <= $end_ts AND s.ts + s.dur >= $start_ts
  AND NOT EXISTS (
    SELECT 1 FROM platform_slices WHERE head IN ('', substr(s.name, 1, 3)) AND s.name GLOB pattern
  )
  -- Views write these for each of their animators and frames.
  AND s.name NOT GLOB 'animator*' AND s.name NOT GLOB 'J<*>*'
ORDER BY s.ts;
