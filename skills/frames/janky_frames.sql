/* skill
title = "Janky frames"
description = "The worst frames, and all janky ones by their type and by who made them late."
scene = "frames"
needs = ["frames"]
*/

/* table worst_frames
[columns]
ts = ["ns", "When the frame should have started."]
dur = ["ns", "From then until it was drawn."]
duration_ms = ["ms", "The same."]
overrun_ms = ["ms", "By how much it missed its deadline."]
jank_type = ["text", "SurfaceFlinger's verdict, or ours where it gave none."]
at_fault = ["text", "app, RenderThread, GPU or SurfaceFlinger."]
delay_ms = ["ms", "How long the main thread was too busy to start it."]
ui_ms = ["ms", "The UI thread's work on it."]
render_ms = ["ms", "The render thread's."]
*/
SELECT
  ts - delay AS ts, delay + dur AS dur, (delay + dur) / 1e6 AS duration_ms, overrun / 1e6 AS overrun_ms,
  coalesce(nullif(jank_type, 'None'), iif(delay > dur, 'Started Late', 'Over Budget')) AS jank_type,
  at_fault, delay / 1e6 AS delay_ms, ui_dur / 1e6 AS ui_ms, render_dur / 1e6 AS render_ms
FROM app_frames
WHERE is_janky
ORDER BY overrun DESC
LIMIT 10;

/* table types
[columns]
at_fault = ["text", "app, RenderThread, GPU or SurfaceFlinger."]
jank_type = ["text", "SurfaceFlinger's verdict, if it was recorded."]
frames = ["int", "The janky frames."]
overrun_ms = ["ms", "By how much they missed their deadlines, in all."]
*/
SELECT at_fault, jank_type, count(*) AS frames, sum(max(overrun, 0)) / 1e6 AS overrun_ms
FROM app_frames
WHERE is_janky
GROUP BY at_fault, jank_type
ORDER BY overrun_ms DESC;
