/* skill
title = "Slow rendering and composition"
description = """Frames that the app's UI thread finished in time, but that the render thread, the \
GPU or SurfaceFlinger made late, where no slice names a reason."""
scene = "frames"
needs = ["frames"]

[parameters.frames]
type = "int"
default = 5
description = "This many late frames are a finding, if they are also `percent` of all."
source = "Our choice: fewer are seen in every recording."

[parameters.percent]
type = "float"
default = 5.0
description = "See `frames`."
source = "Our choice: the 95th percentile is then a late frame."

[parameters.hitch_ms]
type = "float"
default = 100.0
description = "On a real device, one frame this late is a finding, as is two fifths of any jank that was felt."
source = "The delay at which a response stops feeling immediate (Nielsen, 1993)."

[parameters.startup_percent]
type = "float"
default = 20.0
description = "On any device, so is that much lateness in a launch, from this share of the launch on."
source = "Our choice: a launch's result must account for a part this large."
*/

/* table stages
[columns]
kind = ["text", "render_thread, gpu or surface_flinger."]
stage = ["text", "The same in words."]
frames = ["int", "The frames that it made late."]
frame_count = ["int", "All frames."]
late_ms = ["ms", "By how much they were late, in all."]
median_ms = ["ms", "The median of that."]
worst_ms = ["ms", "The worst."]
startup_ms = ["ms", "Of the total, the part in a launch; empty if there is none."]
utid = ["int", "The thread that drew the worst frame."]
ts = ["ns", "When it began to."]
dur = ["ns", "For how long."]
cost_kind = ["text", "`device` where the app's code is not the likely cause."]
advice = ["text", "What to do about it."]
is_finding = ["bool", "Whether it passes a threshold."]
step = ["text", "The innermost slice that holds half of the drawing of those frames."]
step_ms = ["ms", "Its time in them."]
on_little = ["int", "The frames that were drawn on little cores, where that explains their lateness."]

[anchor]
type = "interval"
name = "stage"
utid = "utid"
ts = "ts"
dur = "dur"

[claim]
when = "is_finding"
cost = "late_ms"
kind = "{kind}"
text = """Waiting for {stage} made {frames} of {frame_count} frames late, by {late_ms} in all \
(median {median_ms}, worst {worst_ms}).[ Of that, {startup_ms} held up the launch.]\
[ The render thread spent {step_ms} of those frames in `{step}`.][ Of those frames, {on_little} were drawn on the little cores.]"""
suggestion = "{advice}"
*/
WITH stages (at_fault, kind, stage, advice) AS (
  VALUES
    ('RenderThread', 'render_thread', 'the render thread', 'Draw less: cut overdraw, shadows, clipping, large paths and the number of things drawn.'),
    ('GPU', 'gpu', 'the GPU', 'Fill fewer pixels: cut overdraw, blur, translucent layers and oversized images.'),
    ('SurfaceFlinger', 'surface_flinger', 'SurfaceFlinger', 'The app was on time. Look for load on the device, or for many layers on screen.')
),
late AS MATERIALIZED (
  SELECT
    at_fault, in_launch, draw_id, ts, dur,
    -- A frame that is shown late was on time itself, and stays back for at least one period.
    iif(at_fault = 'SurfaceFlinger', budget, CASE
      -- In a launch the UI thread is late too, and its sections answer for that part.
      WHEN in_launch THEN max(0, min(overrun, max(render_dur, dur - ui_dur)))
      ELSE max(overrun, 0)
    END) AS late
  FROM app_frames
  WHERE at_fault != 'app' AND id NOT IN (SELECT frame FROM app_render_work)
),
summed AS MATERIALIZED (
  SELECT
    at_fault, count(*) AS frames, sum(late) AS late, percentile(late, 50) AS median, max(late) AS worst,
    sum(late) FILTER (WHERE in_launch) AS in_launch, draw_id, ts, dur,
    (SELECT count(*) FROM app_frames) AS frame_count
  FROM late
  GROUP BY at_fault
),
-- The innermost slice that holds much of those frames' drawing. Numbers after a name are ids or sizes.
steps AS (
  SELECT at_fault, rtrim(s.name, '0123456789. ') AS name, avg(s.depth) AS depth, sum(s.dur) AS dur
  FROM late l CROSS JOIN descendant_slice(l.draw_id) s
  WHERE l.draw_id IS NOT NULL AND at_fault != 'SurfaceFlinger' AND s.name NOT GLOB 'binder *'
  GROUP BY 1, 2
),
inner_steps AS (
  SELECT at_fault, name, dur, max(depth)
  FROM steps s
  WHERE dur >= (SELECT sum(d.dur) FROM late l JOIN app_marks d ON d.id = l.draw_id WHERE l.at_fault = s.at_fault) / 2
  GROUP BY at_fault
),
judged AS (
  SELECT s.*, at_fault = 'RenderThread' AND EXISTS (SELECT 1 FROM app_render_cores WHERE explains) AS is_placed
  FROM summed s
)
SELECT
  kind, stage || iif(is_emulator, ' of this emulator', '') AS stage, s.frames, frame_count,
  s.late / 1e6 AS late_ms, median / 1e6 AS median_ms, worst / 1e6 AS worst_ms, in_launch / 1e6 AS startup_ms,
  coalesce(d.utid, (SELECT utid FROM app_threads ORDER BY is_main DESC)) AS utid,
  coalesce(d.ts, s.ts) AS ts, coalesce(d.dur, min(s.dur, trace_end() - s.ts)) AS dur,
  iif(is_emulator OR is_placed OR at_fault = 'SurfaceFlinger', 'device', 'delay') AS cost_kind,
  CASE
    WHEN is_emulator THEN 'An emulator draws slowly whatever the app does. Measure rendering on a real device.'
    WHEN is_placed THEN 'The scheduler chose the core, not the app. A frame that draws less would be in time there too.'
    ELSE advice
  END AS advice,
  s.frames >= max($frames, frame_count * $percent / 100)
    OR NOT is_emulator AND (worst >= $hitch_ms * 1e6 OR j.is_felt AND s.late - coalesce(in_launch, 0) >= j.late * 0.4)
    OR coalesce(in_launch >= max($hitch_ms * 1e6, (SELECT sum(dur) FROM app_startups) * $startup_percent / 100), FALSE)
    AS is_finding,
  i.name AS step, i.dur / 1e6 AS step_ms, iif(is_placed, (SELECT late_on_little FROM app_render_cores), NULL) AS on_little
FROM judged s JOIN stages USING (at_fault) CROSS JOIN app_display CROSS JOIN app_jank j
LEFT JOIN app_marks d ON d.id = s.draw_id
LEFT JOIN inner_steps i USING (at_fault)
ORDER BY s.late DESC;
