/* skill
title = "Sections on other threads"
description = """The app's sections off the main thread. Sleeping there harms nobody, so only \
waiting for locks and long runs of CPU are findings."""
scene = "main_thread"
needs = ["sections"]

[parameters.lock_ms]
type = "float"
default = 100.0
description = "Lock waits that add up to this, and to a third of the section, are a finding."
source = "The delay at which a response stops feeling immediate (Nielsen, 1993)."

[parameters.cpu_ms]
type = "float"
default = 500.0
description = "Running for this long in all is a finding."
source = "Our choice: a tenth of a core over a five-second trace."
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
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"

[claim]
when = "is_finding"
cost = "total_ms"
cost_kind = "thread_time"
limit = 3
*/
SELECT
  section, count(DISTINCT utid) AS threads, count(*) AS count,
  sum(owned_ns) / 1e6 AS total_ms, sum(cpu_ns) / 1e6 AS cpu_ms, sum(lock_ns) / 1e6 AS lock_ms,
  FALSE AS on_main,
  -- A bare "Lock contention on" names no code, and is often the runtime's own.
  sum(lock_ns) >= max($lock_ms * 1e6, sum(owned_ns) / 3) AND section NOT GLOB 'Lock contention on*'
    OR role = 'app' AND sum(cpu_ns) >= max($cpu_ms * 1e6, sum(owned_ns) / 4)
    OR $section IS NOT NULL AS is_finding
FROM app_sections
WHERE NOT is_main
GROUP BY section
ORDER BY is_finding DESC, total_ms DESC, section
LIMIT 20;
