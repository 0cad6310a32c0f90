-- The display's refresh period, and whether it is an emulator's, which draws without a real GPU.
CREATE OR REPLACE PERFETTO TABLE app_display AS
WITH ticks AS (
  SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap
  FROM (
    SELECT c.ts FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
    WHERE k.name = 'VSYNC-app' LIMIT 2000
  )
),
starts AS (SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap FROM app_marks WHERE step = 'frame'),
measured (period) AS (
  SELECT coalesce(
    (SELECT percentile(gap, 50) FROM ticks WHERE gap BETWEEN 4e6 AND 35e6 HAVING count(*) >= 5),
    -- Frames start on a vsync, but may skip some: they can show a faster display, never a slower.
    (SELECT percentile(gap, 50) FROM starts WHERE gap BETWEEN 4e6 AND 18e6 HAVING count(*) >= 10),
    1e9 / 60
  )
),
rates (hz) AS (VALUES (30), (48), (60), (72), (90), (120), (144), (165))
SELECT
  hz, CAST(1e9 / hz AS INT) AS period,
  EXISTS (
    SELECT 1 FROM metadata
    WHERE name = 'android_build_fingerprint'
      AND (str_value GLOB '*cf_*' OR str_value GLOB '*sdk_*' OR str_value GLOB '*vsoc*' OR str_value GLOB 'generic*')
  ) AS is_emulator
FROM rates, measured
ORDER BY abs(1e9 / hz - measured.period)
LIMIT 1;

-- SurfaceFlinger's verdict on each frame, from Android 12 on. A frame has a row for each window.
CREATE OR REPLACE PERFETTO TABLE app_timeline AS
WITH actual AS (
  SELECT surface_frame_token AS vsync, ts, max(dur) AS dur, jank_type
  FROM actual_frame_timeline_slice
  WHERE upid = $upid AND dur > 0
  GROUP BY 1
),
expected AS MATERIALIZED (
  SELECT surface_frame_token AS vsync, min(ts) AS ts, max(ts + dur) AS deadline_ts
  FROM expected_frame_timeline_slice
  WHERE upid = $upid
  GROUP BY 1
)
SELECT a.*, e.ts AS expected_ts, e.deadline_ts
FROM actual a LEFT JOIN expected e USING (vsync)
ORDER BY vsync;

-- Frames that an engine draws on a thread of its own: Flutter, a game, a GLSurfaceView.
CREATE OR REPLACE PERFETTO TABLE app_engine_frames AS
WITH ends AS (
  SELECT *, lag(ts + dur, 1, 0) OVER (PARTITION BY utid ORDER BY ts) AS previous_ts
  FROM app_marks
  WHERE step IN ('raster', 'swap') AND utid NOT IN (SELECT utid FROM app_marks WHERE step = 'draw')
),
builds AS MATERIALIZED (
  SELECT s.ts, s.dur, t.utid
  FROM app_threads t
  CROSS JOIN thread_track k ON k.utid = t.utid
  CROSS JOIN slice s ON s.track_id = k.id AND s.name = 'Animator::BeginFrame'
  -- From 3.29 on, Flutter runs Dart on the main thread.
  WHERE (t.name GLOB '*.ui' OR t.is_main) AND s.dur > 0
),
-- Each build is followed by the raster step that shows it.
steps AS (
  SELECT *, lag(ui_ts) OVER by_time AS build_ts, lag(ui_dur) OVER by_time AS build_dur, lag(ui_utid) OVER by_time AS build_utid
  FROM (
    SELECT
      id, utid, ts + dur AS end_ts, NULL AS ui_ts, NULL AS ui_dur, NULL AS ui_utid,
      -- A release build of Flutter shows only the buffer being taken and handed back.
      coalesce(
        (SELECT min(ts) FROM app_marks WHERE step = 'dequeue' AND utid = e.utid AND ts BETWEEN e.previous_ts AND e.ts),
        ts
      ) AS ts
    FROM ends e
    UNION ALL
    SELECT NULL, NULL, NULL, ts, dur, utid, ts FROM builds
  )
  WINDOW by_time AS (ORDER BY ts)
)
SELECT
  id AS draw_id, build_utid AS utid, coalesce(build_ts, ts) AS ts,
  coalesce(build_dur, 0) AS ui_dur, end_ts - ts AS render_dur
FROM steps
WHERE id IS NOT NULL;

-- The app's frames, from whichever of those sources the trace has.
--   delay     how long the main thread was too busy to start it
--   overrun   by how much it missed its deadline; negative if it was early
--   at_fault  for a janky frame: app, RenderThread, GPU or SurfaceFlinger
CREATE OR REPLACE PERFETTO TABLE app_frames AS
WITH found AS MATERIALIZED (
  SELECT
    d.utid, d.ts, coalesce(t.ts + t.dur - d.ts, d.dur) AS dur, d.ui_dur, d.dur - d.ui_dur AS render_dur,
    d.draw_id, t.jank_type, t.deadline_ts,
    max(d.free_ts, min(coalesce(t.expected_ts, d.ts), coalesce(d.request_ts + period, d.ts))) AS due_ts
  FROM app_draws d CROSS JOIN app_display
  LEFT JOIN app_timeline t ON t.vsync = d.vsync AND abs(t.ts - d.ts) < 1e9
  UNION ALL
  SELECT (SELECT utid FROM app_threads WHERE is_main), ts, dur, NULL, NULL, NULL, jank_type, deadline_ts, ts
  FROM app_timeline
  WHERE vsync NOT IN (SELECT vsync FROM app_draws)
  UNION ALL
  -- The two threads work side by side, so each has a whole period.
  SELECT utid, ts, max(ui_dur, render_dur), ui_dur, render_dur, draw_id, NULL, NULL, ts
  FROM app_engine_frames
),
delayed AS MATERIALIZED (
  SELECT
    f.*, period,
    iif(f.ts - f.due_ts <= period, 0, f.ts - coalesce(
      (
        -- Where another process had to wake the thread, it was idle and the vsync itself came late.
        SELECT max(s.ts) FROM thread_state s CROSS JOIN thread w ON w.utid = s.waker_utid
        WHERE s.ts BETWEEN f.due_ts AND f.ts AND +s.utid = f.utid AND s.irq_context IS NOT 1
          AND w.tid != 0 AND w.upid IS NOT $upid AND w.name NOT GLOB '*[Bb]inder:*' AND w.name NOT GLOB 'kworker*'
      ),
      f.due_ts
    )) AS delay
  FROM found f CROSS JOIN app_display
  WHERE f.ts <= $end_ts AND f.ts + f.dur >= $start_ts AND f.dur > 0
),
judged AS MATERIALIZED (
  SELECT
    *,
    -- A deadline that passed during the frame before counts against that one.
    iif(deadline_ts > due_ts AND delay <= period, ts + dur - deadline_ts, delay + dur - period) AS overrun,
    delay > period OR coalesce(jank_type GLOB '*App Deadline*', dur > period) AS is_late,
    -- Buffer stuffing and prediction errors shift frames, but skip none.
    coalesce(
      jank_type GLOB '*SurfaceFlinger [CG]PU*' OR jank_type GLOB '*SurfaceFlinger Sched*'
      OR jank_type GLOB '*Display HAL*' OR jank_type GLOB '*Dropped*', FALSE
    ) AS is_shown_late
  FROM delayed
),
split AS MATERIALIZED (
  SELECT
    *,
    -- Swapping buffers blocks until the GPU has caught up, and the timeline ends when it has.
    iif(is_late AND draw_id IS NOT NULL, (
      SELECT coalesce(max(dur), 0)
      FROM (SELECT name, dur FROM descendant_slice(draw_id) UNION ALL SELECT name, dur FROM slice WHERE id = draw_id)
      WHERE name GLOB 'eglSwapBuffers*' OR name IN ('queueBuffer', 'QueuePresentKHR', 'waitOnFences')
    ), 0) AS swap_dur,
    max(dur - ui_dur - render_dur, 0) AS gpu_dur
  FROM judged
)
SELECT
  row_number() OVER (ORDER BY ts) AS id, utid, ts, dur, delay, ui_dur, render_dur, draw_id, overrun, jank_type,
  is_late OR is_shown_late AS is_janky,
  CASE
    WHEN NOT is_late THEN iif(is_shown_late, 'SurfaceFlinger', NULL)
    WHEN ui_dur IS NULL OR delay + ui_dur >= max(render_dur, gpu_dur) THEN 'app'
    -- It would have been late whatever came after.
    WHEN delay + ui_dur >= max(period, render_dur / 3, gpu_dur / 3) THEN 'app'
    WHEN gpu_dur + swap_dur > render_dur - swap_dur THEN 'GPU'
    ELSE 'RenderThread'
  END AS at_fault,
  EXISTS (SELECT 1 FROM app_startups l WHERE s.ts BETWEEN l.ts AND l.ts + l.dur) AS in_launch
FROM split s
ORDER BY ts;
