-- The slices that mark the steps of a launch, a frame or an input event, in the whole trace.
--   vsync  the id that Android 12 and later put after a frame's name, else 0
CREATE OR REPLACE PERFETTO TABLE app_marks AS
WITH on_main (step, pattern) AS (
  VALUES
    ('bind', 'bindApplication'), ('start', 'activityStart'), ('resume', 'activityResume'),
    ('fully drawn', 'reportFullyDrawn*'), ('input', 'deliverInputEvent*'),
    ('request', 'Choreographer#scheduleVsync*'), ('frame', 'Choreographer#doFrame*'),
    ('hand over', 'postAndWait')
),
-- Text traces often lack the names of threads, so these are known by their slices alone.
elsewhere (step, pattern) AS (
  VALUES
    ('draw', 'DrawFrame*'), ('raster', '*Rasterizer::*Draw'), ('dequeue', 'dequeueBuffer'),
    ('swap', 'eglSwapBuffers*'), ('swap', 'QueuePresentKHR')
),
outermost AS MATERIALIZED (
  SELECT s.id, t.utid, s.ts, s.dur, s.name
  FROM app_threads t
  CROSS JOIN thread_track k ON k.utid = t.utid
  CROSS JOIN slice s ON s.track_id = k.id AND s.depth = 0
  WHERE t.name GLOB '*Render*' OR t.name GLOB '*.raster' OR t.name GLOB 'GLThread*'
    OR t.name GLOB 'Unity*' OR t.name GLOB 'thread [0-9]*' OR t.name = '<...>'
),
marks AS (
  SELECT s.id, t.utid, s.ts, s.dur, s.name, step
  FROM app_threads t
  CROSS JOIN thread_track k ON k.utid = t.utid
  CROSS JOIN on_main
  CROSS JOIN slice s ON s.track_id = k.id AND s.name GLOB pattern
  WHERE t.is_main AND s.name NOT GLOB '*resynced*'
  UNION ALL
  SELECT s.*, step FROM outermost s JOIN elsewhere ON s.name GLOB pattern
)
SELECT *, coalesce(CAST(str_split(name, ' ', 1) AS INT), 0) AS vsync
FROM marks
WHERE dur >= 0
ORDER BY ts;

-- Each `Choreographer#doFrame` that drew, with the render thread's part of it.
--   ui_dur  the main thread's own work, up to where it hands the frame over
--   free_ts when the frame before it let go of the main thread
CREATE OR REPLACE PERFETTO TABLE app_draws AS
WITH frames AS (
  SELECT *, lag(ts, 1, 0) OVER (ORDER BY ts) AS previous_ts, lag(ts + dur, 1, 0) OVER (ORDER BY ts) AS free_ts
  FROM app_marks WHERE step = 'frame'
),
steps AS MATERIALIZED (
  SELECT
    f.*,
    (SELECT max(ts) FROM app_marks WHERE step = 'request' AND ts BETWEEN f.previous_ts AND f.ts) AS request_ts,
    (
      SELECT min(ts) FROM app_marks WHERE +step IN ('hand over', 'draw') AND ts BETWEEN f.ts AND f.ts + f.dur
    ) AS handed_ts,
    -- Two threads write these, so a draw's mark can land a hair after its frame's end.
    (SELECT max(id) FROM app_marks WHERE step = 'draw' AND ts BETWEEN f.ts AND f.ts + f.dur + 50000) AS draw_id
  FROM frames f
)
SELECT
  f.id, f.utid, f.ts, coalesce(d.ts + d.dur, f.ts + f.dur) - f.ts AS dur,
  -- A frame that starts late is drawn for a later vsync than the one that it was named after.
  coalesce(nullif(d.vsync, 0), f.vsync) AS vsync,
  coalesce(f.handed_ts - f.ts, f.dur) AS ui_dur, f.request_ts, f.free_ts, f.draw_id
FROM steps f
LEFT JOIN app_marks d ON d.id = f.draw_id
-- Without the `gfx` category there is no telling which of them drew.
WHERE f.draw_id IS NOT NULL OR NOT EXISTS (SELECT 1 FROM app_marks WHERE step IN ('draw', 'raster', 'swap'))
ORDER BY f.ts;
