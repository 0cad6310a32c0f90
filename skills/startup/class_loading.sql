/* skill
title = "Class loading"
description = "The main thread's time in opening dex files and in loading and verifying classes, by section."
scene = "startup"
needs = ["startup", "sections"]

[parameters.percent]
type = "float"
default = 25.0
description = "From this share of a section on, its claim mentions it."
source = "Our choice: a smaller part does not explain the section."
*/

/* table sections
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
classes = ["int", "The classes that it loaded or verified."]
loading_ms = ["ms", "The time that this took, with the opening of dex files."]
verifying_ms = ["ms", "Of that, time verifying."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "slices"
main_section = "section"

[claim]
when = "is_finding"
cost = "loading_ms"
adds = "Loading code took {loading_ms} of it (classes: {classes}, verification: {verifying_ms})."
suggestion = "Ship a Baseline Profile and a startup profile, and initialise fewer classes here."
*/
WITH names AS MATERIALIZED (
  SELECT name FROM app_names WHERE name GLOB 'L*;' OR name GLOB 'VerifyClass *' OR name GLOB 'OpenDexFilesFromOat*'
),
-- Loading one class loads others inside it, whose time must not count again.
loads AS (
  SELECT
    s.section, c.name, c.dur,
    c.ts >= coalesce(max(c.ts + c.dur) OVER (ORDER BY c.id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS is_outer
  FROM app_tree c CROSS JOIN app_sections s ON s.id = c.owner_id
  WHERE EXISTS (SELECT 1 FROM names) AND +c.name IN names AND s.is_main AND s.startup_dur IS NOT NULL
)
SELECT
  t.section, sum(l.name NOT GLOB 'OpenDex*') AS classes,
  sum(l.dur * is_outer) / 1e6 AS loading_ms, sum(l.dur * is_outer * (l.name GLOB 'Verify*')) / 1e6 AS verifying_ms,
  sum(l.dur * is_outer) >= t.total_ns * $percent / 100 AS is_finding
FROM loads l JOIN app_main_totals t USING (section)
GROUP BY t.section
ORDER BY loading_ms DESC
LIMIT 10;
