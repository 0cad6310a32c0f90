-- The moments that point at whoever allocates. Some versions of ART write the heap's size only
-- around a collection, and then the collection's start says as much.
CREATE OR REPLACE PERFETTO TABLE app_allocating AS
WITH rises AS MATERIALIZED (SELECT ts, step FROM app_memory WHERE what = 'Java heap' AND step > 0),
detail AS (SELECT (SELECT count(*) FROM rises) > 3 * count(*) AS is_fine FROM app_collections)
SELECT ts, step AS weight, 'the Java heap''s growth' AS sign FROM rises, detail WHERE is_fine
UNION ALL
SELECT ts, 1.0, 'the starts of those collections' FROM app_collections, detail WHERE NOT is_fine
ORDER BY ts;

-- The sections that were running at those moments.
CREATE OR REPLACE PERFETTO TABLE app_allocators AS
SELECT
  s.section, s.is_main, sign,
  min(100.0, 100.0 * sum(weight) / (SELECT sum(weight) FROM app_allocating)) AS share_percent
FROM app_moments m
CROSS JOIN app_allocating a ON a.ts >= m.ts AND a.ts < m.ts + m.dur
CROSS JOIN app_sections s ON s.id = m.owner_id AND s.section NOT GLOB '* GC'
WHERE m.activity IN ('cpu', 'gc', 'unknown')
GROUP BY s.section, s.is_main;
