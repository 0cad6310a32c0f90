/* skill
title = "What to look for in the source"
description = "The names in the trace that cost most and can lead to code."
*/

/* table hot_slices
[columns]
name = ["text", "The longest instance's name."]
section = ["text", "The section; `<n>` stands for an id."]
is_app_label = ["bool", "Whether the app wrote it, so that it is worth searching for."]
on_main = ["bool", "Whether it ran on the main thread."]
count = ["int", "Its instances."]
total_ms = ["ms", "The time that they own."]
worst_ms = ["ms", "The longest instance."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"
*/
SELECT
  name, section, role = 'app' AS is_app_label, is_main AS on_main, count(*) AS count,
  sum(owned_ns) / 1e6 AS total_ms, max(owned_ns) / 1e6 AS worst_ms
FROM app_sections
GROUP BY section, is_main
ORDER BY total_ms DESC, section
LIMIT 50;
