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

[figures]
duration_ms = "Start time"
first_display_ms = "Time to first display"
full_display_ms = "Time to full display"
*/
INCLUDE PERFETTO MODULE android.startup.time_to_display;

SELECT
  s.package, s.type, s.ts, s.dur / 1e6 AS duration_ms,
  min(d.time_to_initial_display) / 1e6 AS first_display_ms,
  min(d.time_to_full_display) / 1e6 AS full_display_ms
FROM app_startups s
LEFT JOIN android_startup_time_to_display d USING (startup_id)
GROUP BY s.startup_id
ORDER BY s.dur DESC;
