INCLUDE PERFETTO MODULE intervals.intersect;

-- The longest intervals in which the app's user waited for one of its threads: in a launch, for a
-- janky frame, or behind a long message. On one thread no two of them overlap.
CREATE OR REPLACE PERFETTO TABLE app_waited AS
WITH waits AS (
  SELECT t.utid, l.ts, l.dur FROM app_startups l, app_threads t WHERE t.is_main
  UNION ALL
  SELECT utid, ts, dur FROM app_frame_parts WHERE utid IS NOT NULL AND (SELECT is_felt FROM app_jank)
  UNION ALL
  SELECT utid, ts, dur FROM app_slices WHERE is_main AND depth = 0 AND dur >= 50e6 AND NOT is_open
),
clipped AS (
  SELECT
    utid, min(ts + dur, $end_ts) AS end_ts,
    max(ts, $start_ts, coalesce(max(ts + dur) OVER (
      PARTITION BY utid ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0)) AS ts
  FROM waits
)
SELECT * FROM (SELECT utid, ts, end_ts - ts AS dur FROM clipped WHERE end_ts > ts ORDER BY 3 DESC LIMIT 500)
ORDER BY ts;

-- What the threads did in them.
CREATE OR REPLACE PERFETTO TABLE app_waited_states AS
SELECT i.utid, i.ts, i.dur, s.state, s.cpu
FROM _interval_intersect!(
  (
    (SELECT _auto_id AS id, ts, dur, utid FROM app_waited),
    (
      SELECT s.id, s.ts, s.dur, s.utid
      FROM (SELECT DISTINCT utid FROM app_waited) CROSS JOIN thread_state s USING (utid)
      WHERE s.dur > 0
    )
  ),
  (utid)
) i
CROSS JOIN thread_state s ON s.id = i.id_1
ORDER BY i.ts;

-- The clock of each CPU, and the cap on it, from one change to the next.
CREATE OR REPLACE PERFETTO TABLE app_clocks AS
WITH tracks AS MATERIALIZED (
  SELECT track_id AS id, cpu, FALSE AS is_cap FROM app_cpus
  UNION ALL
  -- A cap is written for the first CPU of a cluster.
  SELECT k.id, c.cpu, TRUE
  FROM counter_track k
  CROSS JOIN app_cpus head ON head.cpu = extract_arg(k.dimension_arg_set_id, 'cpu')
  CROSS JOIN app_cpus c ON c.top_khz = head.top_khz
  WHERE k.name GLOB 'Cpu * Max Freq Limit'
  GROUP BY c.cpu
),
changes AS (
  SELECT k.cpu, k.is_cap, c.ts, c.value AS khz
  FROM tracks k CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.cpu IN (SELECT cpu FROM app_waited_states) AND c.ts <= (SELECT max(ts + dur) FROM app_waited)
)
SELECT cpu, is_cap, khz, ts, lead(ts, 1, trace_end()) OVER (PARTITION BY cpu, is_cap ORDER BY ts) - ts AS dur
FROM changes
ORDER BY ts;

-- Their running time, cut at each change of the clock, and again at each change of the cap.
CREATE OR REPLACE PERFETTO TABLE app_waited_clocks AS
WITH runs AS MATERIALIZED (SELECT _auto_id AS id, ts, dur, cpu FROM app_waited_states WHERE state = 'Running'),
clocks AS MATERIALIZED (SELECT _auto_id AS id, ts, dur, cpu, is_cap FROM app_clocks WHERE dur > 0),
cut AS (
  SELECT id_0, id_1, dur FROM _interval_intersect!((runs, (SELECT * FROM clocks WHERE NOT is_cap)), (cpu))
  UNION ALL
  SELECT id_0, id_1, dur FROM _interval_intersect!((runs, (SELECT * FROM clocks WHERE is_cap)), (cpu))
)
SELECT r.utid, r.cpu, i.dur, k.is_cap, k.khz, c.top_khz
FROM cut i
CROSS JOIN app_waited_states r ON r._auto_id = i.id_0
CROSS JOIN app_clocks k ON k._auto_id = i.id_1
CROSS JOIN app_cpus c ON c.cpu = r.cpu;

-- At most one row: the render thread's time for a frame, by the kind of core that it mostly ran on.
--   explains  most frames that it made late were on little cores, where it is much slower than elsewhere
CREATE OR REPLACE PERFETTO TABLE app_render_cores AS
WITH draws AS MATERIALIZED (
  SELECT f.id, d.utid, d.ts, d.dur, f.at_fault IS 'RenderThread' AS is_late
  FROM app_frames f CROSS JOIN app_marks d ON d.id = f.draw_id
  WHERE d.dur > 0 AND NOT f.in_launch AND EXISTS (SELECT 1 FROM app_frames WHERE at_fault = 'RenderThread' AND NOT in_launch)
    AND EXISTS (SELECT 1 FROM app_cpus WHERE is_little)
  GROUP BY d.id ORDER BY d.ts
),
placed AS MATERIALIZED (
  SELECT id_0 AS id, 2 * sum(i.dur * c.is_little) > sum(i.dur) AS is_little, sum(i.dur) AS cpu_dur
  FROM _interval_intersect!(
    (
      draws,
      (SELECT s.id, s.ts, s.dur, s.utid FROM (SELECT DISTINCT utid FROM draws) CROSS JOIN sched s USING (utid) WHERE s.dur > 0)
    ),
    (utid)
  ) i
  CROSS JOIN sched s ON s.id = i.id_1 CROSS JOIN app_cpus c ON c.cpu = s.cpu
  GROUP BY 1
),
means AS (
  SELECT
    avg(dur) FILTER (WHERE is_little) AS little_dur, avg(dur) FILTER (WHERE NOT is_little) AS other_dur,
    total(is_late AND is_little AND cpu_dur > dur / 2) AS late_on_little, total(is_late) AS late,
    total(is_little) AS on_little, total(NOT is_little) AS elsewhere
  FROM draws JOIN placed USING (id)
)
SELECT *, late_on_little >= max(2, 0.6 * late) AND little_dur >= 1.5 * other_dur AS explains
FROM means WHERE on_little AND elsewhere >= 3;
