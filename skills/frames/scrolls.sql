/* skill
title = "Scrolls and animations"
description = "Each run of frames that follow one another, with its frame rate and its janky frames."
needs = ["frames"]

[parameters.pause_ms]
type = "float"
default = 100.0
description = "A pause this long between two frames ends a run."
source = "Our choice: six frames at 60 Hz."
*/

/* table runs
[columns]
ts = ["ns", "The run's start."]
duration_ms = ["ms", "Its length."]
frames = ["int", "Its frames; at least five."]
fps = ["float", "Frames a second."]
janky = ["int", "The janky ones."]
worst_ms = ["ms", "The longest frame."]
*/
WITH marked AS (
  SELECT *, ts - delay - lag(ts + dur, 1, 0) OVER (ORDER BY ts) >= $pause_ms * 1e6 AS is_first FROM app_frames
),
numbered AS (SELECT *, sum(is_first) OVER (ORDER BY ts) AS run FROM marked)
SELECT
  min(ts) AS ts, (max(ts + dur) - min(ts)) / 1e6 AS duration_ms, count(*) AS frames,
  (count(*) - 1) * 1e9 / (max(ts) - min(ts)) AS fps, sum(is_janky) AS janky, max(dur) / 1e6 AS worst_ms
FROM numbered
GROUP BY run
HAVING count(*) >= 5
ORDER BY janky DESC, 1;
