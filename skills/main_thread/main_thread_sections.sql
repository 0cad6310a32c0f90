/* skill
title = "Main-thread sections"
description = "The main thread's sections by the time that they own, with repeats as one row."
scene = "main_thread"
needs = ["sections"]

[parameters.long_ms]
type = "float"
default = 16.0
description = "One instance this long is a finding."
source = "One frame at 60 Hz."

[parameters.repeats_ms]
type = "float"
default = 50.0
description = "Repeats that add up to this are a finding, unless each is brief and they are rare."
source = "Three frames at 60 Hz; our choice."

[parameters.startup_percent]
type = "float"
default = 4.0
description = "A platform phase of a launch is a finding from this share of the launch on."
source = "Our choice: every launch has these phases, and below this no change can be measured."
*/

/* table sections
[columns]
section = ["text", "The section; `<n>` stands for an id."]
is_app_label = ["bool", "Whether the app wrote it, and not the platform."]
count = ["int", "Its instances. For the platform's, only those in a launch or a long message."]
total_ms = ["ms", "The time that they own."]
median_ms = ["ms", "The median instance."]
worst_ms = ["ms", "The longest instance."]
cpu_ms = ["ms", "Of the total, time running."]
startup_ms = ["ms", "Of the total, time in a launch."]
is_platform = ["bool", "The opposite of `is_app_label`."]
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "slices"
group = "section"
felt_only = "is_platform"

[claim]
when = "is_finding"
cost = "total_ms"
*/
WITH sections AS (
  SELECT
    section, role = 'app' AS is_app_label, count(*) AS count,
    sum(owned_ns) / 1e6 AS total_ms,
    percentile(owned_ns, 50) / 1e6 AS median_ms,
    max(owned_ns) / 1e6 AS worst_ms,
    sum(cpu_ns) / 1e6 AS cpu_ms,
    total(owned_ns) FILTER (WHERE startup_dur IS NOT NULL) / 1e6 AS startup_ms,
    total(owned_ns) FILTER (WHERE is_felt) / 1e6 AS felt_ms,
    sum(render_wait_ns) / 1e6 AS render_wait_ms,
    coalesce(max(startup_dur), 0) / 1e6 AS launch_ms
  FROM app_sections
  WHERE is_main AND (role = 'app' OR is_felt OR $is_narrowed)
  GROUP BY section
)
SELECT
  section, is_app_label, count, total_ms, median_ms, worst_ms, cpu_ms, startup_ms,
  NOT is_app_label AND NOT $is_narrowed AS is_platform,
  CASE
    -- Whoever picks a section or a range wants its largest parts, however small.
    WHEN $is_narrowed AND total_ms >= 0.1 * sum(total_ms) OVER () THEN TRUE
    WHEN is_app_label THEN
      worst_ms >= $long_ms OR felt_ms >= 2 * $long_ms
      OR startup_ms >= max(5, launch_ms * $startup_percent / 100)
      OR total_ms >= $repeats_ms AND (median_ms >= 1 OR total_ms >= 0.1 * ($end_ts - $start_ts) / 1e6)
    -- That is the render thread's time, which the frames scene looks into.
    WHEN render_wait_ms > total_ms / 2 THEN FALSE
    WHEN startup_ms > total_ms / 2 THEN total_ms >= max(2 * $long_ms, launch_ms * $startup_percent / 100)
    ELSE worst_ms >= $long_ms OR total_ms >= $repeats_ms AND median_ms >= 1
  END AS is_finding
FROM sections
ORDER BY is_finding DESC, total_ms DESC, section
LIMIT 40;

/* table total
[columns]
main_thread_ms = ["ms", "The main thread's time in sections."]

[figures]
main_thread_ms = "Main thread in sections"
*/
SELECT total(owned_ns) / 1e6 AS main_thread_ms FROM app_sections WHERE is_main;
