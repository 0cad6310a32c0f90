/* skill
title = "Database work"
description = "SQLite statements on the main thread, by section. It needs the `database` category."
scene = "io"
needs = ["sections"]

[parameters.percent]
type = "float"
default = 25.0
description = "From this share of a section on, its claim mentions them."
source = "Our choice: a smaller part does not explain the section."
*/

/* table sections
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
statements = ["int", "The statements that it ran."]
database_ms = ["ms", "Their time."]
statement = ["text", "The one that took longest in all."]
repeats = ["int", "How often that one ran."]
advice = ["text", "What to do about it."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "slices"
main_section = "section"

[claim]
when = "is_finding"
cost = "database_ms"
adds = "SQLite took {database_ms} of it in {statements} statement(s), most of all `{statement}`, run {repeats} time(s)."
suggestion = "{advice}"
*/
WITH runs AS (
  SELECT
    coalesce(
      (SELECT iif(c.ts < ts + dur, section, NULL) FROM app_stretches WHERE ts <= c.ts ORDER BY ts DESC LIMIT 1),
      s.section
    ) AS section,
    c.section AS statement, c.dur, s.is_felt OR s.role = 'app' OR $is_narrowed AS counts
  FROM app_tree c CROSS JOIN app_sections s ON s.id = c.owner_id
  WHERE c.name GLOB 'execute*' AND c.role = 'detail' AND s.is_main
  UNION ALL
  SELECT
    (SELECT iif(c.ts < ts + dur, section, NULL) FROM app_main_moments WHERE ts <= c.ts ORDER BY ts DESC LIMIT 1),
    name, dur, TRUE
  FROM app_statements c
  WHERE name GLOB 'execute*' AND utid IN (SELECT utid FROM app_threads WHERE is_main)
),
statements AS (
  SELECT section, statement, count(*) AS count, sum(dur) AS dur FROM runs
  WHERE counts OR section GLOB 'outside any section: *'
  GROUP BY 1, 2
),
summed AS (
  SELECT section, statement, count AS repeats, max(dur), sum(count) AS count, sum(dur) AS dur,
    sum(count * (statement LIKE '%COMMIT%')) AS commits
  FROM statements GROUP BY section
)
SELECT
  t.section, s.count AS statements, s.dur / 1e6 AS database_ms,
  statement, repeats,
  CASE
    WHEN repeats < 5 THEN 'Run it on a worker. If it is a query, check that an index serves it.'
    WHEN statement LIKE '%SELECT%' AND statement NOT LIKE '%INSERT%' THEN 'Join the repeated queries into one, and run it on a worker.'
    -- In a transaction they share one COMMIT. A write outside any has none of its own in the trace.
    WHEN commits BETWEEN 1 AND repeats / 2 AND statement NOT LIKE '%COMMIT%' THEN 'Write on a worker, or write fewer rows.'
    ELSE 'Write on a worker. If each write has a transaction of its own, put them all in one.'
  END AS advice,
  s.dur >= t.total_ns * $percent / 100 AND t.section != statement AS is_finding
FROM summed s JOIN app_main_totals t USING (section)
ORDER BY database_ms DESC
LIMIT 10;
