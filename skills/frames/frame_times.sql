/* skill
title = "Frame times"
description = """How long frames took, and how many were janky. The frame timeline decides where \
there is one; otherwise a frame is janky if it took longer than the display's refresh period."""
scene = "frames"
needs = ["frames"]
*/

/* table times
[columns]
frame_count = ["int", "The frames that the app drew."]
janky_count = ["int", "Those that reached the screen late, or never."]
janky_percent = ["percent", "Their share."]
p50_ms = ["ms", "The median frame, from its start until it was drawn."]
p90_ms = ["ms", "The 90th percentile."]
p99_ms = ["ms", "The 99th percentile."]
worst_ms = ["ms", "The longest."]
refresh_hz = ["int", "The display's refresh rate; 60 where nothing shows another."]
budget_ms = ["ms", "One period at that rate."]
has_timeline = ["bool", "Whether SurfaceFlinger's frame timeline was recorded."]

[figures]
frame_count = "Frames"
janky_percent = "Janky"
p50_ms = "Frame p50"
p90_ms = "Frame p90"
p99_ms = "Frame p99"
*/
SELECT
  count(*) AS frame_count, sum(is_janky) AS janky_count, 100.0 * avg(is_janky) AS janky_percent,
  percentile(dur, 50) / 1e6 AS p50_ms, percentile(dur, 90) / 1e6 AS p90_ms,
  percentile(dur, 99) / 1e6 AS p99_ms, max(dur) / 1e6 AS worst_ms,
  hz AS refresh_hz, period / 1e6 AS budget_ms, count(jank_type) > 0 AS has_timeline
FROM app_frames, app_display
-- The few frames around a launch say nothing about smoothness.
HAVING count(*) >= 10 OR NOT EXISTS (SELECT 1 FROM app_startups);
