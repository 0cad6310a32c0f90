/* skill
title = "Memory that keeps growing"
description = """Resident, Java, bitmap or GPU memory whose floor rises through the recording, and \
the section that was running as it rose. With no app, every process is looked at."""
scene = "memory"
needs = ["memory_counters"]

[parameters.growth_mib]
type = "float"
default = 16.0
description = "A floor that rises by this, and by a tenth, over three seconds or more is a finding."
source = "Our choice: twice ART's default `heapmaxfree`, by which a heap swings anyway."
*/

/* table growth
[columns]
process = ["text", "The process."]
what = ["text", "The kind of memory."]
early_bytes = ["bytes", "Its lowest value in the first third of the time."]
late_bytes = ["bytes", "Its lowest value in the last third."]
growth_bytes = ["bytes", "The difference."]
over_ms = ["ms", "The time that was looked at."]
section = ["text", "The app's section that was running for most of the rise, if one was."]
on_main = ["bool", "Whether that ran on the main thread."]
is_finding = ["bool", "Whether it passes the threshold, and no heap profile or dump explains it."]

[anchor]
type = "fact"
name = "what"
group = "section"
on_main = "on_main"

[claim]
when = "is_finding"
cost = "growth_bytes"
kind = "memory_growth"
text = """The {what} of `{process}` kept growing, from {early_bytes} to at least {late_bytes}, \
over {over_ms}.[ Most of the rise came while `{section}` was running.]"""
suggestion = "Find what is kept: tracepin record --scene memory takes a heap profile and heap dumps."
limit = 3
*/
WITH judged AS MATERIALIZED (
  SELECT
    *,
    coalesce(
      late - early >= max($growth_mib * (1 << 20), 0.1 * early) AND dur >= 3e9
        AND min(middle - early, late - middle) >= 0.15 * (late - early),
      FALSE
    ) AS grows
  FROM app_growth
  WHERE late > early
),
running AS (
  SELECT what, section, is_main, max(risen)
  FROM (
    SELECT g.what, s.section, s.is_main, sum(c.step) AS risen
    FROM judged g
    CROSS JOIN app_memory c ON g.grows AND c.upid = g.upid AND c.what = g.what AND c.step > 0 AND c.ts >= g.ts
    CROSS JOIN app_sections s ON s.role = 'app' AND s.ts <= c.ts AND s.ts + s.dur > c.ts
    GROUP BY g.what, s.section, s.is_main
    HAVING risen > (SELECT sum(step) / 2 FROM app_memory a WHERE a.what = g.what AND step > 0 AND a.ts >= g.ts)
  )
  GROUP BY what
)
SELECT
  coalesce(p.name, 'pid ' || p.pid) AS process, what, early AS early_bytes, late AS late_bytes,
  late - early AS growth_bytes, dur / 1e6 AS over_ms, section, is_main AS on_main,
  grows
    -- Resident memory holds the other kinds, which say more.
    AND NOT (what GLOB 'anonymous*' AND EXISTS (
      SELECT 1 FROM judged o
      WHERE o.upid = g.upid AND o.what != g.what AND o.grows AND o.late - o.early > (g.late - g.early) / 2
    ))
    AND NOT (what = 'Java heap' AND EXISTS (SELECT 1 FROM heap_graph_object WHERE upid = g.upid))
    AND (
      SELECT total(size) FROM heap_profile_allocation a
      WHERE a.upid = g.upid AND heap_name IS NOT 'com.android.art'
    ) < (late - early) / 2 AS is_finding
FROM judged g
JOIN process p USING (upid)
LEFT JOIN running USING (what)
ORDER BY is_finding DESC, growth_bytes DESC, process
LIMIT 10;
