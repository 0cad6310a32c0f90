/* skill
title = "Costly drawing"
description = """Bitmap uploads, offscreen layers, vector repaints and shader compilation that \
made frames late on the render thread."""
scene = "frames"
needs = ["frames"]

[parameters.late_ms]
type = "float"
default = 50.0
description = "Work that made frames this late in all is a finding, as is a third of any jank that was felt."
source = "Three frames at 60 Hz, as for repeats on the main thread."
*/

/* table work
[columns]
work = ["text", "What the render thread did."]
slice = ["text", "Its longest slice."]
frames = ["int", "The janky frames that it was the largest part of."]
work_ms = ["ms", "Its time in them."]
worst_ms = ["ms", "That of the longest slice."]
late_ms = ["ms", "How much of their lateness it accounts for."]
startup_ms = ["ms", "Of that, the part in a launch."]
utid = ["int", "The render thread."]
ts = ["ns", "The longest slice's start."]
dur = ["ns", "Its duration."]
advice = ["text", "What to do about it."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "interval"
name = "slice"
utid = "utid"
ts = "ts"
dur = "dur"

[claim]
when = "is_finding"
cost = "late_ms"
kind = "render_thread"
text = """The render thread spent {work_ms} {work}, which made {frames} frame(s) late. \
The longest was `{slice}` ({worst_ms})."""
suggestion = "{advice}"
*/
WITH work AS (
  SELECT
    work, name, count(*) AS frames, sum(work_dur) AS work_dur, draw_id, ts, max(dur) AS dur, advice,
    sum(iif(work_dur < overrun, work_dur, overrun)) AS late,
    total(iif(work_dur < overrun, work_dur, overrun)) FILTER (WHERE in_launch) AS in_launch
  FROM app_render_work
  GROUP BY work
)
SELECT
  work, w.name AS slice, w.frames, work_dur / 1e6 AS work_ms, w.dur / 1e6 AS worst_ms, w.late / 1e6 AS late_ms,
  in_launch / 1e6 AS startup_ms, d.utid, w.ts, w.dur, advice,
  -- An emulator compiles shaders in software, many times slower than a device.
  (w.late >= $late_ms * 1e6 OR j.is_felt AND w.late >= j.late / 3)
    AND NOT (is_emulator AND work = 'compiling shaders') AS is_finding
FROM work w CROSS JOIN app_marks d ON d.id = w.draw_id CROSS JOIN app_display CROSS JOIN app_jank j
ORDER BY w.late DESC;
