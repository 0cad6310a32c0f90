-- The slices that mark the steps of a launch, a frame or an input event, in the whole trace.
--   vsync  the id that Android 12 and later put after a frame's name, else 0
CREATE OR REPLACE PERFETTO TABLE app_marks AS
WITH on_main (step, pattern) AS (
  VALUES
    ('bind', 'bindApplication'), ('start', 'activityStart'), ('resume', 'activityResume'),
    ('fully drawn', 'reportFullyDrawn*'), ('input', 'deliverInputEvent*'),
    ('request', 'Choreographer#scheduleVsync*'), ('frame', 'Choreographer#doFrame*'),
    ('traverse', 'traversal'), ('record', 'Record View#draw()'), ('hand over', 'postAndWait')
),
-- Engines name their threads as they like, and text traces often lack the names of threads.
elsewhere (step, pattern) AS (
  VALUES
    ('draw', 'DrawFrame'), ('draw', 'DrawFrames *'), ('raster', '*Rasterizer::*Draw'),
    ('dequeue', 'dequeueBuffer'), ('swap', 'eglSwapBuffers*'), ('swap', 'QueuePresentKHR')
),
tracks AS MATERIALIZED (
  SELECT k.id, t.utid, t.is_main FROM app_threads t CROSS JOIN thread_track k ON k.utid = t.utid
),
marks AS (
  SELECT s.id, k.utid, s.ts, s.dur, s.name, step
  FROM tracks k CROSS JOIN on_main
  CROSS JOIN slice s ON s.track_id = k.id AND s.name GLOB pattern
  WHERE k.is_main AND s.name NOT GLOB '*resynced*'
  UNION ALL
  SELECT s.id, k.utid, s.ts, s.dur, s.name, step
  FROM elsewhere CROSS JOIN slice s ON s.name GLOB pattern
  CROSS JOIN tracks k ON k.id = s.track_id
)
SELECT *, coalesce(CAST(str_split(name, ' ', 1) AS INT), 0) AS vsync
FROM marks
WHERE dur >= 0
ORDER BY ts;

-- Each `Choreographer#doFrame` that drew, with the render thread's part of it.
--   ui_dur   the main thread's own work, up to where it hands the frame over
--   held_dur how long the render thread could not work on it: it was at the frame before, or had no buffer
--   free_ts  when the frame before it let go of the main thread
--   beat_ts  the start of that frame, if it followed closely on another
CREATE OR REPLACE PERFETTO TABLE app_draws AS
WITH frames AS (
  SELECT
    *, lag(ts, 1, 0) OVER by_time AS previous_ts, lag(ts, 2, 0) OVER by_time AS earlier_ts,
    lag(ts + dur, 1, 0) OVER by_time AS free_ts
  FROM app_marks WHERE step = 'frame'
  WINDOW by_time AS (ORDER BY ts)
),
steps AS MATERIALIZED (
  SELECT
    f.*,
    (SELECT max(ts) FROM app_marks WHERE +step = 'request' AND ts BETWEEN f.previous_ts AND f.ts) AS request_ts,
    (SELECT min(ts) FROM app_marks WHERE +step = 'hand over' AND ts BETWEEN f.ts AND f.ts + f.dur) AS handed_ts,
    (SELECT max(ts + dur) FROM app_marks WHERE +step = 'record' AND ts BETWEEN f.ts AND f.ts + f.dur) AS recorded_ts,
    -- Two threads write these, so a draw's mark can land a hair after its frame's end.
    (SELECT max(id) FROM app_marks WHERE +step = 'draw' AND ts BETWEEN f.ts AND f.ts + f.dur + 50000) AS draw_id
  FROM frames f
),
draws AS MATERIALIZED (
  SELECT *, ts - lag(ts + dur, 1, 0) OVER (PARTITION BY utid ORDER BY ts) < 1e6 AS was_queued
  FROM app_marks WHERE step = 'draw'
),
recorded AS MATERIALIZED (
  SELECT
    EXISTS (SELECT 1 FROM app_marks WHERE step IN ('draw', 'raster', 'swap')) AS has_draws,
    EXISTS (SELECT 1 FROM app_marks WHERE step = 'traverse')
      OR EXISTS (SELECT 1 FROM slice WHERE name GLOB 'DrawFrame*') AS shows_drawing
),
drawn AS (
  SELECT
    f.*, d.ts AS draw_ts, d.dur AS draw_dur, d.utid AS draw_utid, d.vsync AS draw_vsync,
    -- Before Android 12 nothing marks the hand-over, after which the main thread only waits.
    coalesce(f.handed_ts, iif(d.was_queued AND f.recorded_ts < d.ts, f.recorded_ts, d.ts), f.ts + f.dur) AS ui_end_ts
  FROM steps f CROSS JOIN recorded LEFT JOIN draws d ON d.id = f.draw_id
  -- With no render thread it draws in software, or the `gfx` category was not recorded.
  WHERE f.draw_id IS NOT NULL OR NOT has_draws AND (
    NOT shows_drawing OR EXISTS (SELECT 1 FROM app_marks WHERE +step = 'traverse' AND ts BETWEEN f.ts AND f.ts + f.dur)
  )
)
SELECT
  id, utid, ts, coalesce(draw_ts + draw_dur, ts + dur) - ts AS dur,
  -- A frame that starts late is drawn for a later vsync than the one that it was named after.
  coalesce(nullif(draw_vsync, 0), vsync) AS vsync,
  ui_end_ts - ts AS ui_dur,
  coalesce(max(draw_ts - ui_end_ts, 0) + (
    SELECT coalesce(sum(dur), 0) FROM app_marks
    WHERE +step = 'dequeue' AND +utid = f.draw_utid AND ts BETWEEN f.draw_ts AND f.draw_ts + f.draw_dur
  ), 0) AS held_dur,
  request_ts, free_ts, iif(previous_ts - earlier_ts < 25e6, previous_ts, NULL) AS beat_ts, draw_id
FROM drawn f
ORDER BY ts;
