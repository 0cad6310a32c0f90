/* skill
title = "Every section's time"
description = "The time that each section owns, split by what its thread did. Comparisons are explained with it."
*/

/* table sections
[columns]
section = ["text", "The section; `<n>` stands for an id."]
on_main = ["bool", "Whether these are its instances on the main thread, or those on the others."]
total_ms = ["ms", "The time that they own."]
startup_ms = ["ms", "Of the total, time in a launch."]
cpu_ms = ["ms", "Running."]
runnable_ms = ["ms", "Waiting for a CPU."]
sleep_ms = ["ms", "Asleep until a timer."]
wait_ms = ["ms", "Waiting for another thread."]
lock_ms = ["ms", "Waiting for a lock."]
binder_ms = ["ms", "Waiting for binder replies."]
io_ms = ["ms", "In uninterruptible sleep."]
gc_ms = ["ms", "Held up by garbage collection."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"
*/
SELECT
  s.section,
  s.is_main AS on_main,
  total(m.dur) / 1e6 AS total_ms,
  total(m.dur) FILTER (WHERE s.startup_dur IS NOT NULL AND s.is_main) / 1e6 AS startup_ms,
  total(m.dur) FILTER (WHERE m.activity = 'cpu') / 1e6 AS cpu_ms,
  total(m.dur) FILTER (WHERE m.activity = 'runnable') / 1e6 AS runnable_ms,
  total(m.dur) FILTER (WHERE m.activity = 'sleep') / 1e6 AS sleep_ms,
  total(m.dur) FILTER (WHERE m.activity = 'wait') / 1e6 AS wait_ms,
  total(m.dur) FILTER (WHERE m.activity = 'lock') / 1e6 AS lock_ms,
  total(m.dur) FILTER (WHERE m.activity = 'binder') / 1e6 AS binder_ms,
  total(m.dur) FILTER (WHERE m.activity = 'io') / 1e6 AS io_ms,
  total(m.dur) FILTER (WHERE m.activity = 'gc') / 1e6 AS gc_ms
FROM app_sections s
CROSS JOIN app_moments m ON m.owner_id = s.id
WHERE s.is_main OR s.role = 'app'
GROUP BY s.section, s.is_main
ORDER BY total_ms DESC, s.section
LIMIT 300;
