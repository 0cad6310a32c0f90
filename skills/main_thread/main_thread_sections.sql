/* skill
title = "Main-thread sections"
description = "The main thread's sections by the time that they own, with repeats as one row."
scene = "main_thread"
needs = ["sections"]

[parameters.long_ms]
type = "float"
default = 16.0
for_breakdown = true
description = "One instance this long is a finding."
source = "One frame at 60 Hz."

[parameters.repeats_ms]
type = "float"
default = 50.0
for_breakdown = true
description = "Repeats that add up to this are a finding, unless each is brief or made no frame late."
source = "Three frames at 60 Hz; our choice."

[parameters.startup_percent]
type = "float"
default = 4.0
for_breakdown = true
description = "A platform phase of a launch is a finding from this share of the launch on."
source = "Our choice: every launch has these phases, and below this no change can be measured."
*/

/* table sections
[columns]
section = ["text", "The section; `<n>` stands for an id."]
is_app_label = ["bool", "Whether the app wrote it, and not the platform."]
count = ["int", "Its instances. For the platform's, only those in a launch, a janky frame or a long message."]
total_ms = ["ms", "The time that they own."]
median_ms = ["ms", "The median instance."]
worst_ms = ["ms", "The longest instance."]
cpu_ms = ["ms", "Of the total, time running."]
startup_ms = ["ms", "Of the total, time in a launch."]
is_platform = ["bool", "The opposite of `is_app_label`."]

[anchor]
type = "slices"
group = "section"
felt_only = "is_platform"
*/
SELECT
  section, role = 'app' AS is_app_label, count(*) AS count, sum(owned_ns) / 1e6 AS total_ms,
  percentile(owned_ns, 50) / 1e6 AS median_ms, max(owned_ns) / 1e6 AS worst_ms, sum(cpu_ns) / 1e6 AS cpu_ms,
  total(owned_ns) FILTER (WHERE startup_dur IS NOT NULL) / 1e6 AS startup_ms,
  role != 'app' AND NOT $is_narrowed AS is_platform
FROM app_sections
WHERE is_main AND (role = 'app' OR is_felt OR $is_narrowed)
GROUP BY section
ORDER BY total_ms DESC, section
LIMIT 40;

/* table total
[columns]
main_thread_ms = ["ms", "The main thread's time in sections."]

[figures]
main_thread_ms = "Main thread in sections"
*/
SELECT total(owned_ns) / 1e6 AS main_thread_ms FROM app_sections WHERE is_main;
