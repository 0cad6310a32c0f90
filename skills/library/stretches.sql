-- What the main thread did outside any section. Most of an app's code runs there.
--
-- An idle looper sleeps just as blocked code does. So sleep counts only while something was due:
-- a launch, a frame, an input event, or whatever ended in an ANR.

INCLUDE PERFETTO MODULE intervals.intersect;

CREATE OR REPLACE PERFETTO TABLE app_gaps AS
WITH main AS MATERIALIZED (SELECT utid FROM app_threads WHERE is_main AND $section IS NULL LIMIT 1),
-- A brief slice of the platform, such as a binder call, is part of the unnamed work around it.
walls AS (
  SELECT t.ts, t.ts + t.dur AS end_ts
  FROM main CROSS JOIN app_tree t ON t.utid = main.utid AND t.depth = 0
  LEFT JOIN app_sections s ON s.id = t.id
  WHERE t.role != 'detail' OR t.name GLOB 'Choreographer#*' OR s.is_felt IS NOT 0 OR s.owned_ns < t.dur
    OR $is_narrowed
  UNION ALL
  -- None of the app's code runs before `bindApplication`.
  SELECT 0, max($start_ts, coalesce((SELECT min(ts) FROM app_marks WHERE step = 'bind'), 0))
  UNION ALL
  SELECT $end_ts, $end_ts
),
gaps AS (
  SELECT max(end_ts) OVER by_time AS ts, min(lead(ts) OVER by_time, $end_ts) AS end_ts
  FROM walls
  WINDOW by_time AS (ORDER BY ts)
)
SELECT utid, ts, end_ts - ts AS dur FROM gaps, main WHERE end_ts - ts >= 16e6 ORDER BY ts;

CREATE OR REPLACE PERFETTO TABLE app_gap_states AS
SELECT s.ts, s.dur, s.activity, s.waker_utid, s.blocked_function
FROM (SELECT DISTINCT utid FROM app_gaps) CROSS JOIN app_states s USING (utid)
WHERE s.dur > 0;

-- The busy moments of those gaps. `stretch` numbers each run of them that no idle time breaks.
CREATE OR REPLACE PERFETTO TABLE app_gap_moments AS
WITH due AS MATERIALIZED (
  SELECT ts, ts + dur AS end_ts, ts AS not_before FROM app_startups
  UNION ALL SELECT ts - delay, ts, 0 FROM app_frames WHERE delay > 0
  UNION ALL SELECT ts - delay, ts, 0 FROM app_inputs WHERE delay > 50e6
  UNION ALL SELECT ts - 4000000000, ts, 0 FROM app_anrs
  -- The shortest timeout is five seconds. With no window to take the input, the thread may be idle.
  WHERE reason NOT GLOB '*focus*window*' AND reason NOT GLOB '*window*focus*'
),
own AS MATERIALIZED (SELECT utid FROM app_threads WHERE NOT is_platform AND name NOT GLOB '[Bb]inder:*'),
moments AS MATERIALIZED (
  SELECT
    i.id_0 AS gap, i.ts, i.dur, s.activity, s.waker_utid, s.blocked_function,
    CASE
      WHEN s.activity IN ('cpu', 'runnable', 'io', 'binder') THEN TRUE
      WHEN s.activity = 'wait' AND s.waker_utid NOT IN own OR s.activity = 'unknown' OR i.dur < 16e6 THEN FALSE
      ELSE EXISTS (
        SELECT 1 FROM due d
        WHERE min(d.end_ts, i.ts + i.dur) - max(d.ts, i.ts) >= 16e6 AND i.ts >= d.not_before
          AND i.ts + i.dur <= iif(d.not_before, d.end_ts, i.ts + i.dur)
      )
    END AS is_busy
  FROM _interval_intersect!(
    ((SELECT _auto_id AS id, ts, dur FROM app_gaps), (SELECT _auto_id AS id, ts, dur FROM app_gap_states)), ()
  ) i
  CROSS JOIN app_gap_states s ON s._auto_id = i.id_1
)
SELECT ts, dur, activity, waker_utid, blocked_function, stretch
FROM (SELECT *, gap + sum(NOT is_busy) OVER (ORDER BY ts) AS stretch FROM moments)
WHERE is_busy
ORDER BY stretch;

-- The runs that are longer than a frame. Those with the same main activity share a `section`.
CREATE OR REPLACE PERFETTO TABLE app_stretches AS
WITH by_activity AS (
  SELECT stretch, activity, min(ts) AS ts, sum(dur) AS dur FROM app_gap_moments GROUP BY 1, 2
),
runs AS (
  SELECT
    stretch, activity, min(ts) OVER run AS ts, sum(dur) OVER run AS dur,
    row_number() OVER (PARTITION BY stretch ORDER BY dur DESC) AS place
  FROM by_activity
  WINDOW run AS (PARTITION BY stretch)
)
SELECT
  stretch, (SELECT utid FROM app_gaps) AS utid, ts, dur, activity,
  'outside any section: ' || activity AS section,
  EXISTS (SELECT 1 FROM app_launches l WHERE r.ts BETWEEN l.ts AND l.end_ts) AS in_launch
FROM runs r
WHERE place = 1 AND dur > 16.7e6
ORDER BY ts;
