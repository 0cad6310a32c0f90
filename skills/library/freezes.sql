-- The times, outside a launch, in which the main thread handled nothing else for 700 ms or more:
-- Android vitals' limit for a frozen frame.
CREATE OR REPLACE PERFETTO TABLE app_freezes AS
WITH busy AS (
  SELECT t.ts, t.dur, t.is_open, t.utid
  FROM app_sections s CROSS JOIN app_tree t ON t.id = s.id
  WHERE s.is_main AND s.dur >= 700e6 AND t.depth = 0
  UNION ALL
  SELECT ts, dur, ts + dur >= trace_end(), utid FROM app_stretches WHERE dur >= 700e6
)
SELECT * FROM busy b
WHERE NOT EXISTS (SELECT 1 FROM app_launches l WHERE b.ts BETWEEN l.ts AND l.end_ts)
ORDER BY ts;
