-- The buffers that an engine hands over from a thread of its own: Flutter, a game, a GLSurfaceView.
-- Of several such threads, the one that draws most is the app's picture.
--   gap  since the one before
CREATE OR REPLACE PERFETTO TABLE app_swaps AS
WITH counted AS (
  SELECT t.upid, m.utid, total(m.step = 'raster') AS rasters, total(m.step = 'swap') AS swaps, t.name GLOB '*.raster' AS is_named
  FROM app_marks m CROSS JOIN app_threads t USING (utid)
  WHERE m.step IN ('raster', 'swap', 'draw')
  GROUP BY m.utid HAVING NOT total(m.step = 'draw')
),
engines AS MATERIALIZED (
  SELECT utid, iif(rasters, 'raster', 'swap') AS step, rasters OR is_named AS is_flutter, max(max(rasters, swaps))
  FROM counted GROUP BY upid
),
ends AS MATERIALIZED (
  SELECT m.id, m.utid, m.ts, m.dur, is_flutter, lag(m.ts + m.dur) OVER (PARTITION BY m.utid ORDER BY m.ts) AS previous_ts
  FROM engines e CROSS JOIN app_marks m ON m.utid = e.utid AND m.step = e.step
)
SELECT
  id, utid, is_flutter, ts + dur AS end_ts, dur, ts + dur - previous_ts AS gap,
  -- A release build shows only the buffer being taken and handed back.
  coalesce(
    (
      SELECT min(ts) FROM app_marks
      WHERE +step = 'dequeue' AND +utid = e.utid AND ts BETWEEN coalesce(e.previous_ts, 0) AND e.ts
    ),
    ts
  ) AS ts
FROM ends e
WHERE ts >= coalesce(previous_ts, 0)
ORDER BY end_ts;

-- When an engine's threads were at work, if it draws in a loop of its own.
CREATE OR REPLACE PERFETTO TABLE app_engine_work AS
WITH threads AS MATERIALIZED (
  SELECT utid FROM app_swaps WHERE NOT is_flutter
  UNION SELECT utid FROM app_threads WHERE role = 'ui' AND EXISTS (SELECT 1 FROM app_swaps WHERE NOT is_flutter)
)
SELECT s.utid, s.ts, s.dur FROM threads CROSS JOIN thread_state s USING (utid)
WHERE s.dur > 0 AND s.state != 'S'
ORDER BY s.ts;

-- At most one row: the time that a game's loop gives each frame. That is the display's period, unless
-- it holds a lower rate steadily and with time to spare, as one that is capped at 30 fps does.
CREATE OR REPLACE PERFETTO TABLE app_pace AS
WITH gaps AS MATERIALIZED (SELECT gap FROM app_swaps WHERE NOT is_flutter AND gap > 0),
usual AS MATERIALIZED (SELECT percentile(gap, 50) AS median, count(*) AS n, sum(gap) AS whole FROM gaps),
caps (fps) AS (VALUES (24), (25), (30), (40), (45), (50), (60), (72), (90), (120))
SELECT coalesce(
  (
    SELECT CAST(1e9 / fps AS INT) FROM caps
    WHERE fps < hz AND abs(median * fps / 1e9 - 1) < 0.04
      AND NOT EXISTS (SELECT 1 FROM app_engine_work GROUP BY utid HAVING sum(dur) > 0.92 * whole)
  ),
  period
) AS pace
FROM usual, app_display
-- An engine that draws only on demand has no beat.
WHERE n >= 20 AND median < 100e6 AND (SELECT avg(gap BETWEEN median / 2 AND median * 1.5) FROM gaps) >= 0.75;

-- An engine's frames.
--   budget     the time that it may take
--   limit_dur  from which it has missed its turn
CREATE OR REPLACE PERFETTO TABLE app_engine_frames AS
WITH builds AS MATERIALIZED (
  SELECT s.ts, s.dur, t.utid
  FROM app_threads t
  CROSS JOIN thread_track k ON k.utid = t.utid
  CROSS JOIN slice s ON s.track_id = k.id AND s.name = 'Animator::BeginFrame'
  -- From 3.29 on, Flutter runs Dart on the main thread.
  WHERE t.role IN ('ui', 'main') AND s.dur > 0
),
-- Each of Flutter's builds is followed by the raster step that shows it.
steps AS (
  SELECT *, lag(ui_ts) OVER by_time AS build_ts, lag(ui_dur) OVER by_time AS build_dur, lag(ui_utid) OVER by_time AS build_utid
  FROM (
    SELECT id, ts, end_ts, NULL AS ui_ts, NULL AS ui_dur, NULL AS ui_utid FROM app_swaps WHERE is_flutter
    UNION ALL SELECT NULL, ts, NULL, ts, dur, utid FROM builds
  )
  WINDOW by_time AS (ORDER BY ts)
),
-- In a loop a frame lasts from one swap to the next, unless the loop rested in between.
looped AS (
  SELECT
    s.*, pace,
    CASE WHEN gap <= 4 * pace THEN TRUE WHEN gap > pace THEN (
      SELECT total(min(w.ts + w.dur, s.end_ts) - w.ts) FROM app_engine_work w WHERE w.ts BETWEEN s.end_ts - s.gap AND s.end_ts
    ) >= gap / 2 END AS is_in_loop
  FROM app_swaps s LEFT JOIN app_pace
  WHERE NOT is_flutter
)
SELECT
  id AS draw_id, build_utid AS utid, coalesce(build_ts, ts) AS ts,
  -- The two threads work side by side, so each has a whole period.
  max(coalesce(build_dur, 0), end_ts - ts) AS dur,
  coalesce(build_dur, 0) AS ui_dur, end_ts - ts AS render_dur, period AS budget, period AS limit_dur
FROM steps, app_display
WHERE id IS NOT NULL
UNION ALL
-- All but the swap is the app's own code. Its gaps waver, so only half a frame more is one missed.
SELECT id, utid, end_ts - whole, whole, whole - dur, dur, coalesce(pace, period), iif(is_in_loop, 1.5 * pace, coalesce(pace, period))
FROM (SELECT *, iif(is_in_loop, gap, end_ts - ts) AS whole FROM looped), app_display;
