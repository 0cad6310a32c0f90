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

/* table native_symbols
[columns]
function = ["text", "The deepest native function of the app or a library, as the trace spells it."]
module = ["text", "Its shared library."]
build_id = ["text", "The library's build id, by which its symbols are found."]
samples = ["int", "CPU samples in it and in the platform code under it."]
allocated_bytes = ["bytes", "What it allocated."]
*/
WITH RECURSIVE weights AS (
  SELECT callsite_id, count(*) AS samples, 0 AS size FROM app_samples GROUP BY callsite_id
  UNION ALL
  SELECT callsite_id, 0, sum(max(size, 0)) FROM app_allocations GROUP BY callsite_id
),
native AS MATERIALIZED (
  SELECT
    id, function, module, build_id,
    -- A stripped library has no names, and is worth listing for its build id.
    origin >= 2 OR function = '' AND module GLOB '/data/*' AS is_ours
  FROM app_stack_frames
  WHERE module GLOB '*.so' OR module GLOB '*.apk' AND function NOT GLOB '*.*'
),
walk (parent_id, frame_id, samples, size) AS (
  SELECT c.parent_id, c.frame_id, samples, size FROM weights CROSS JOIN stack_profile_callsite c ON c.id = callsite_id
  UNION ALL
  SELECT c.parent_id, c.frame_id, samples, size
  FROM walk w CROSS JOIN stack_profile_callsite c ON c.id = w.parent_id
  WHERE +w.frame_id NOT IN (SELECT id FROM native WHERE is_ours)
)
SELECT
  nullif(function, '') AS function, module, nullif(build_id, '') AS build_id,
  sum(samples) AS samples, sum(size) AS allocated_bytes
FROM walk JOIN native n ON n.id = frame_id AND is_ours
GROUP BY 1, 2, 3
ORDER BY samples DESC, allocated_bytes DESC, function
LIMIT 50;
