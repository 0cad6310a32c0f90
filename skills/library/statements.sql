INCLUDE PERFETTO MODULE intervals.intersect;

-- SQLite's statements, where Android wrote them as async slices, which belong to no thread.
--   utid  the thread that ran it; NULL where the trace does not single one out
CREATE OR REPLACE PERFETTO TABLE app_statements AS
WITH statements AS MATERIALIZED (
  SELECT s.id, s.ts, s.dur, s.name
  FROM app_processes p CROSS JOIN process_track k USING (upid) CROSS JOIN slice s ON s.track_id = k.id
  WHERE (k.name GLOB 'executeFor[A-Z]* *' OR k.name GLOB 'execute [A-Za-z]* *' OR k.name GLOB 'prepare [A-Za-z]* *'
      OR k.name IN ('execute COMMIT;', 'execute ROLLBACK;'))
    AND s.dur > 0 AND s.ts <= $end_ts AND s.ts + s.dur >= $start_ts
),
-- Whichever thread wrote a marker was on a CPU then.
writers AS MATERIALIZED (
  SELECT i.id_0 / 2 AS id, r.utid
  FROM _interval_intersect!(
    (
      (
        SELECT 2 * id AS id, ts, 1 AS dur FROM statements
        UNION ALL SELECT 2 * id + 1, ts + dur - 1, 1 FROM statements
      ),
      (
        SELECT r.id, r.ts, r.dur
        FROM (SELECT utid FROM app_threads WHERE NOT is_platform AND EXISTS (SELECT 1 FROM statements))
        CROSS JOIN sched r USING (utid)
        WHERE r.dur > 0
      )
    ),
    ()
  ) i
  CROSS JOIN sched r ON r.id = i.id_1
  GROUP BY 1, 2 HAVING count(*) = 2
),
-- A bystander runs beside some instances of a statement, and its own thread beside all.
votes AS (
  SELECT id, utid, count(*) OVER (PARTITION BY name, utid) AS votes FROM writers JOIN statements USING (id)
),
ranked AS (SELECT id, utid, rank() OVER (PARTITION BY id ORDER BY votes DESC) AS place FROM votes),
placed AS MATERIALIZED (SELECT id, max(utid) AS utid FROM ranked WHERE place = 1 GROUP BY id HAVING count(*) = 1)
SELECT s.id, p.utid, s.ts, s.dur, s.name FROM statements s LEFT JOIN placed p USING (id)
ORDER BY s.ts;
