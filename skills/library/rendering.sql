-- Work that the app's content forces on the render thread, in the frames that were late there.
CREATE OR REPLACE PERFETTO TABLE app_render_work AS
WITH known (pattern, work, advice) AS (
  VALUES
    ('Upload *x* Texture', 'uploading bitmaps', 'Decode images at the size shown, and call Bitmap.prepareToDraw() ahead of time.'),
    ('Texture upload*', 'uploading bitmaps', 'Decode images at the size shown, and call Bitmap.prepareToDraw() ahead of time.'),
    ('*saveLayer*', 'drawing offscreen', 'Avoid alpha on views that overlap, and Canvas.saveLayer(); or give the view a hardware layer while it animates.'),
    ('drawLayer *', 'redrawing hardware layers', 'Do not invalidate a view while it has a hardware layer.'),
    ('Issue HW Layer *', 'redrawing hardware layers', 'Do not invalidate a view while it has a hardware layer.'),
    ('VectorDrawable repaint*', 'repainting vector drawables', 'Simplify the paths, or use a bitmap for a large drawable.'),
    ('WebViewFunctor::*', 'drawing a WebView', 'Simplify the page, or keep the WebView out of what scrolls or animates.'),
    ('shader_compile', 'compiling shaders', 'Draw each new effect once before the animation that needs it.')
),
found AS (
  SELECT f._auto_id AS frame, f.overrun, f.in_launch, f.draw_id, s.name, s.ts, s.dur, work, advice
  FROM app_frames f CROSS JOIN descendant_slice(f.draw_id) s
  JOIN known ON s.name GLOB pattern
  WHERE f.at_fault IN ('RenderThread', 'GPU') AND f.draw_id IS NOT NULL AND s.dur > 0.2e6
),
summed AS (
  SELECT frame, in_launch, draw_id, overrun, work, advice, name, ts, max(dur) AS dur, sum(dur) AS total_dur
  FROM found GROUP BY frame, work
)
-- A frame belongs to the largest of them, if that accounts for much of its lateness.
SELECT *, max(total_dur) AS work_dur FROM summed WHERE total_dur >= overrun / 2 GROUP BY frame;
