-- The intervals that each janky frame is made of. On one thread no two of them overlap.
--   stage  delay (the UI thread was too busy to start it), ui, render, gpu or compositor; the
--          last two are on no thread
CREATE OR REPLACE PERFETTO TABLE app_frame_parts AS
WITH janky AS MATERIALIZED (
  SELECT f.*, d.utid AS render_utid, coalesce(f.ui_dur, f.dur) AS own_dur
  FROM app_frames f LEFT JOIN app_marks d ON d.id = f.draw_id
  WHERE f.is_janky
),
late AS MATERIALIZED (SELECT * FROM janky WHERE at_fault != 'SurfaceFlinger'),
parts (frame_id, stage, utid, ts, end_ts) AS (
  SELECT id, 'delay', utid, ts - delay, ts FROM late
  UNION ALL SELECT id, 'ui', utid, ts, ts + own_dur FROM late
  UNION ALL SELECT id, 'render', render_utid, ts + own_dur, ts + own_dur + render_dur FROM late
  UNION ALL SELECT id, 'gpu', NULL, ts + own_dur + render_dur, ts + dur FROM late
  -- A frame that is shown late was on time itself, and stays back for at least one period.
  UNION ALL SELECT id, 'compositor', NULL, ts + dur, ts + dur + period FROM janky, app_display
  WHERE at_fault = 'SurfaceFlinger'
),
-- Time in which a thread was still at the frame before belongs to that one.
clipped AS (
  SELECT
    frame_id, stage, utid, end_ts,
    max(ts, coalesce(max(end_ts) OVER (
      PARTITION BY utid, iif(utid IS NULL, stage, '') ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0)) AS ts
  FROM parts WHERE end_ts > ts
)
SELECT frame_id, stage, utid, ts, end_ts - ts AS dur FROM clipped WHERE end_ts > ts ORDER BY ts;

-- One row: whether the jank outside launches is more than every recording has. That is one frame
-- late by three at 60 Hz, or a few that are also a share of all: the fewer, the later they must be.
--   late  by how much the janky frames missed their deadlines, in all
CREATE OR REPLACE PERFETTO TABLE app_jank AS
WITH counted AS (
  SELECT
    count(*) AS frames, count(*) FILTER (WHERE is_janky) AS janky,
    total(max(overrun, 0)) FILTER (WHERE is_janky) AS late,
    coalesce(max(overrun) FILTER (WHERE is_janky), 0) AS worst
  FROM app_frames WHERE NOT in_launch
)
SELECT
  frames, janky, late,
  worst >= 50e6 OR janky >= max(3, frames / 100.0) AND late >= 50e6 OR janky >= max(5, frames / 20.0)
    -- An emulator drops a frame or two in any recording.
    OR janky >= max(2, frames / 10.0) AND NOT is_emulator AS is_felt
FROM counted, app_display;
