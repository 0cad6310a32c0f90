/* skill
title = "Flutter's UI thread"
description = """Flutter builds, lays out and paints on a thread of its own. These are the sections \
there that made frames late. Its raster thread counts as the render thread."""
needs = ["frames"]

[parameters.late_ms]
type = "float"
default = 50.0
for_breakdown = true
description = "A section with this much time in janky frames is a finding."
source = "Three frames at 60 Hz, as for repeats on the main thread."
*/

/* table sections
[columns]
section = ["text", "The section."]
frames = ["int", "The janky frames that it ran in."]
total_ms = ["ms", "The time that it owns in them."]
worst_ms = ["ms", "Its longest instance."]
on_main = ["bool", "Always false: on the main thread it is found like any other section."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"
*/
SELECT
  s.section, count(DISTINCT f.ts) AS frames, sum(s.owned_ns) / 1e6 AS total_ms, max(s.owned_ns) / 1e6 AS worst_ms,
  FALSE AS on_main
FROM app_threads t
CROSS JOIN app_frames f ON f.utid = t.utid
CROSS JOIN app_sections s ON s.utid = f.utid AND s.ts BETWEEN f.ts AND f.ts + f.ui_dur
WHERE NOT t.is_main AND t.name GLOB '*.ui' AND f.at_fault = 'app'
GROUP BY s.section
ORDER BY total_ms DESC
LIMIT 10;
