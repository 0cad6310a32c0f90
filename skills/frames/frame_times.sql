/* skill
title = "Frame times"
description = """How long frames took, and how many were janky. The frame timeline decides where \
there is one; otherwise a frame is janky if it took longer than the display's refresh period, and so \
broke the beat. A game that holds a lower rate steadily is judged against that."""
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
budget_ms = ["ms", "The time that a frame may take: one period at that rate, or at `steady_fps`."]
has_timeline = ["bool", "Whether SurfaceFlinger's frame timeline was recorded."]
steady_fps = ["int", "The rate that a game holds, if that is below the display's."]

[figures]
frame_count = "Frames"
janky_percent = "Janky"
p50_ms = "Frame p50"
p90_ms = "Frame p90"
p99_ms = "Frame p99"
steady_fps = "Steady frames a second"
*/
SELECT
  count(*) AS frame_count, sum(is_janky) AS janky_count, 100.0 * avg(is_janky) AS janky_percent,
  percentile(dur, 50) / 1e6 AS p50_ms, percentile(dur, 90) / 1e6 AS p90_ms,
  percentile(dur, 99) / 1e6 AS p99_ms, max(dur) / 1e6 AS worst_ms,
  hz AS refresh_hz, coalesce(pace, period) / 1e6 AS budget_ms, EXISTS (SELECT 1 FROM app_timeline) AS has_timeline,
  iif(pace > period, round(1e9 / pace), NULL) AS steady_fps
FROM app_frames, app_display LEFT JOIN app_pace
-- The few frames around a launch say nothing about smoothness.
HAVING count(*) >= 10 OR NOT EXISTS (SELECT 1 FROM app_startups);
