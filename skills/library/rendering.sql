-- Work that the app's content forces on the render thread, in the frames that were late there.
-- The slices are those of HWUI, Skia and Flutter's engine.
CREATE OR REPLACE PERFETTO TABLE app_render_work AS
WITH works (work, advice) AS (
  VALUES
    ('uploading bitmaps', 'Decode images at the size shown, and call Bitmap.prepareToDraw() ahead of time.'),
    ('drawing offscreen', 'Avoid alpha on views that overlap, and Canvas.saveLayer(); or give the view a hardware layer while it animates.'),
    ('redrawing hardware layers', 'Do not invalidate a view while it has a hardware layer.'),
    ('repainting vector drawables', 'Simplify the paths, or use a bitmap for a large drawable.'),
    ('drawing paths', 'Simplify large paths, and do not change them from frame to frame.'),
    ('drawing a WebView', 'Simplify the page, or keep the WebView out of what scrolls or animates.'),
    ('compiling shaders', 'Draw each new effect once before the animation that needs it.')
),
known (pattern, work) AS (
  VALUES
    ('Upload *x* Texture', 'uploading bitmaps'), ('Texture upload*', 'uploading bitmaps'),
    ('*aveLayer*', 'drawing offscreen'),
    ('drawLayer *', 'redrawing hardware layers'), ('Issue HW Layer *', 'redrawing hardware layers'),
    ('VectorDrawable repaint*', 'repainting vector drawables'),
    ('SW Mask Render*', 'drawing paths'), ('Threaded SW Mask Render', 'drawing paths'),
    ('TriangulatingPathOp', 'drawing paths'), ('tessellatePath', 'drawing paths'),
    ('WebViewFunctor::*', 'drawing a WebView'),
    ('shader_compile', 'compiling shaders'), ('linkProgram', 'compiling shaders'),
    ('Build GL Shader', 'compiling shaders'), ('CreateGraphicsPipeline*', 'compiling shaders'),
    ('*GrGLProgramBuilder::finalize*', 'compiling shaders')
),
inside AS MATERIALIZED (
  SELECT f.id AS frame, f.overrun, f.in_launch, f.draw_id, s.name, s.ts, s.dur
  FROM app_frames f CROSS JOIN descendant_slice(f.draw_id) s
  WHERE f.at_fault IN ('RenderThread', 'GPU') AND f.draw_id IS NOT NULL AND s.dur > 0.2e6
),
found AS (
  SELECT
    s.*, work,
    -- One kind of work may write several slices, one inside the other.
    ts < max(ts + dur) OVER (PARTITION BY frame, work ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS is_nested
  FROM inside s JOIN known ON s.name GLOB pattern
),
summed AS (
  SELECT frame, in_launch, draw_id, overrun, work, name, ts, max(dur) AS dur, sum(dur) AS total_dur
  FROM found WHERE is_nested IS NOT TRUE GROUP BY frame, work
)
-- A frame belongs to the largest of them, if that accounts for much of its lateness.
SELECT *, max(total_dur) AS work_dur FROM summed JOIN works USING (work) WHERE total_dur >= overrun / 2 GROUP BY frame;
