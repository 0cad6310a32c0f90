/* skill
title = "Startups"
description = "Each launch of the app: cold, warm or hot, and the time to its first and full display."
scene = "startup"
needs = ["startup"]
*/

/* table startups
[columns]
package = ["text", "The app."]
type = ["text", "Cold, warm or hot."]
ts = ["ns", "When the launch began."]
duration_ms = ["ms", "Until the system reported it complete."]
first_display_ms = ["ms", "Until the first frame was drawn."]
full_display_ms = ["ms", "Until the frame after `reportFullyDrawn()`."]
is_inferred = ["bool", "The system's side was not recorded: it runs from the process's start to its first frame."]

[figures]
duration_ms = "Start time"
first_display_ms = "Time to first display"
full_display_ms = "Time to full display"
*/
WITH launches AS (SELECT *, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts FROM app_startups)
SELECT
  package, type, ts, dur / 1e6 AS duration_ms,
  ((SELECT min(ts + dur) FROM app_draws WHERE ts BETWEEN l.ts AND l.ts + l.dur) - l.ts) / 1e6 AS first_display_ms,
  (
    (
      SELECT min(ts + dur) FROM app_draws
      WHERE ts BETWEEN l.ts AND l.next_ts AND ts + ui_dur >= (
        SELECT min(ts) FROM app_marks WHERE step = 'fully drawn' AND ts BETWEEN l.ts AND l.next_ts
      )
    ) - l.ts
  ) / 1e6 AS full_display_ms,
  is_inferred
FROM launches l
ORDER BY dur DESC;
