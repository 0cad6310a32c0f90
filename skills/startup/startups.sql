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
SELECT
  package, type, ts, dur / 1e6 AS duration_ms, (first_ts - ts) / 1e6 AS first_display_ms,
  (full_ts - ts) / 1e6 AS full_display_ms, is_inferred
FROM app_launches
ORDER BY dur DESC;
