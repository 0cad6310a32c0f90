/* skill
title = "Sections on other threads"
description = """The app's sections off the main thread. Sleeping there harms nobody, so only \
waiting for locks and long runs of CPU are findings."""
scene = "main_thread"
needs = ["sections"]

[parameters.lock_ms]
type = "float"
default = 100.0
for_breakdown = true
description = "Lock waits that add up to this, and to a third of the section, are a finding."
source = "The delay at which a response stops feeling immediate (Nielsen, 1993)."

[parameters.cpu_ms]
type = "float"
default = 100.0
for_breakdown = true
description = "Running for this long is a finding, if it is a quarter of the app's work. Five times that always is."
source = "As for `lock_ms`."
*/

/* table sections
[columns]
section = ["text", "The section; `<n>` stands for an id."]
threads = ["int", "The threads that ran it."]
count = ["int", "Its instances."]
total_ms = ["ms", "The time that they own, summed over threads."]
cpu_ms = ["ms", "Of the total, time running."]
lock_ms = ["ms", "Of the total, time waiting for a lock."]
on_main = ["bool", "Always false."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"
*/
SELECT
  section, count(DISTINCT utid) AS threads, count(*) AS count,
  sum(owned_ns) / 1e6 AS total_ms, sum(cpu_ns) / 1e6 AS cpu_ms, sum(lock_ns) / 1e6 AS lock_ms,
  FALSE AS on_main
FROM app_sections
WHERE NOT is_main
GROUP BY section
ORDER BY total_ms DESC, section
LIMIT 20;
