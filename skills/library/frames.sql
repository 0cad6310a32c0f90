-- SurfaceFlinger's verdict on each frame, from Android 12 on. A frame has a row for each window.
CREATE OR REPLACE PERFETTO TABLE app_timeline AS
WITH actual AS (
  SELECT surface_frame_token AS vsync, upid, ts, max(dur) AS dur, jank_type
  FROM app_processes CROSS JOIN actual_frame_timeline_slice USING (upid)
  WHERE dur > 0 AND surface_frame_token IS NOT NULL
  GROUP BY 1
),
expected AS MATERIALIZED (
  SELECT surface_frame_token AS vsync, min(ts) AS ts, max(ts + dur) AS deadline_ts
  FROM app_processes CROSS JOIN expected_frame_timeline_slice USING (upid)
  GROUP BY 1
),
joined AS (
  SELECT
    a.*, e.ts AS expected_ts, e.deadline_ts, lag(a.ts + a.dur, 1, 0) OVER by_time AS free_ts,
    min(a.ts - lag(a.ts + a.dur, 1, 0) OVER by_time, lead(a.ts, 1, 1 << 62) OVER by_time - a.ts - a.dur) < 100e6 AS is_animating
  FROM actual a LEFT JOIN expected e USING (vsync)
  WINDOW by_time AS (ORDER BY a.ts)
)
SELECT
  vsync, upid, ts, dur, nullif(jank_type, '') AS jank_type, expected_ts, deadline_ts, free_ts,
  -- The types are those of FrameTimelineEvent.JankType in Perfetto's protos.
  CASE
    WHEN jank_type GLOB '*Non Animating*' OR jank_type GLOB '*Display not ON*' THEN FALSE
    WHEN jank_type GLOB '*App Deadline Missed*' OR jank_type GLOB '*App Resynced Jitter*' THEN TRUE
    -- An engine leaves the type empty if all its bits are newer than itself. One of those is the app's
    -- fault, and the others mean that nobody saw it, so the frame's own times decide.
    WHEN jank_type IN ('', 'Unspecified') OR jank_type GLOB '*Unknown Jank*'
      THEN is_animating AND coalesce(ts + dur > deadline_ts, dur > period)
    ELSE FALSE
  END AS is_late,
  -- Buffer stuffing, prediction errors and changes of the display's mode shift frames, but skip none.
  jank_type GLOB '*SurfaceFlinger [CG]PU*' OR jank_type GLOB '*SurfaceFlinger Sched*'
    OR jank_type GLOB '*Display HAL*' OR jank_type GLOB '*Dropped*' AS is_shown_late
FROM joined, app_display
ORDER BY vsync;

-- The frames that the app drew, from whichever sources the trace has.
--   delay     how long the main thread was too busy to start it
--   overrun   by how much it missed its deadline; negative if it was early
--   at_fault  for a janky frame: app, RenderThread, GPU or SurfaceFlinger
CREATE OR REPLACE PERFETTO TABLE app_frames AS
WITH asked AS MATERIALIZED (SELECT EXISTS (SELECT 1 FROM app_marks WHERE step = 'request') AS has_requests),
drawn AS (
  SELECT
    d.*, d.ts + d.dur - lag(d.ts + d.dur, 1, 0) OVER (ORDER BY d.ts) AS gap,
    CASE
      WHEN d.request_ts IS NOT NULL THEN d.request_ts + period
      -- Older versions do not trace the request. In an animation the next frame was due a period
      -- after the last, and it is late by as long as the thread has not slept since.
      WHEN NOT has_requests AND d.ts > d.beat_ts + 2 * period THEN max(d.beat_ts + period, (
        SELECT coalesce(max(s.ts + s.dur) FILTER (WHERE s.state = 'S' AND s.dur > 1e6), min(s.ts))
        FROM thread_state s WHERE s.ts BETWEEN d.beat_ts AND d.ts AND +s.utid = d.utid
      ))
    END AS wanted_ts
  FROM app_draws d, asked, app_display
),
found AS MATERIALIZED (
  SELECT
    d.utid, d.ts, coalesce(t.ts + t.dur - d.ts, d.dur) AS dur, d.ui_dur, d.dur - d.ui_dur AS render_dur,
    d.draw_id, t.jank_type, t.deadline_ts, period AS budget,
    max(d.free_ts, min(d.ts, coalesce(t.expected_ts, d.ts), coalesce(d.wanted_ts, d.ts))) AS due_ts,
    -- With no verdict: a frame that only queued behind the last, or that kept the beat, skips nothing.
    coalesce(t.is_late, d.dur - d.held_dur > period AND d.gap > 1.1 * period OR d.dur > period AND d.held_dur > 2 * period) AS is_late,
    coalesce(t.is_shown_late, FALSE) AS is_shown_late
  FROM drawn d CROSS JOIN app_display
  LEFT JOIN app_timeline t ON t.vsync = d.vsync AND abs(t.ts - d.ts) < 1e9
  UNION ALL
  -- Either the app's sections were not recorded, or the render thread animates by itself.
  SELECT
    m.utid, t.ts, t.dur, iif(d.id IS NULL, NULL, 0), min(d.ts + d.dur - t.ts, t.dur), d.id, jank_type, deadline_ts, period,
    iif(t.is_late AND d.id IS NULL, min(t.ts, max(t.free_ts, coalesce(t.expected_ts, t.ts))), t.ts),
    is_late, is_shown_late
  FROM app_timeline t CROSS JOIN app_display
  LEFT JOIN (SELECT upid, min(utid) AS utid FROM app_threads WHERE is_main GROUP BY upid) m USING (upid)
  LEFT JOIN (
    SELECT vsync, max(id) AS id, ts, dur FROM app_marks WHERE step = 'draw' GROUP BY vsync
  ) d ON d.vsync = t.vsync AND d.ts >= t.ts
    AND NOT EXISTS (SELECT 1 FROM app_marks WHERE +step = 'frame' AND ts BETWEEN t.ts - 1e6 AND d.ts)
  WHERE t.vsync NOT IN (SELECT vsync FROM app_draws)
  UNION ALL
  SELECT utid, ts, dur, ui_dur, render_dur, draw_id, NULL, NULL, budget, ts, dur > limit_dur, FALSE
  FROM app_engine_frames
),
delayed AS MATERIALIZED (
  SELECT
    f.*,
    iif(f.ts - f.due_ts <= iif(is_late, 1e6, budget), 0, f.ts - coalesce(
      (
        -- Where another process had to wake the thread, it was idle and the vsync itself came late.
        SELECT max(s.ts) FROM thread_state s CROSS JOIN thread w ON w.utid = s.waker_utid
        WHERE s.ts BETWEEN f.due_ts AND f.ts AND +s.utid = f.utid AND s.irq_context IS NOT 1
          AND w.tid != 0 AND w.utid NOT IN (SELECT utid FROM app_threads)
          AND w.name NOT GLOB '*[Bb]inder:*' AND w.name NOT GLOB 'kworker*'
      ),
      f.due_ts
    )) AS delay
  FROM found f
  WHERE f.ts <= $end_ts AND f.ts + f.dur >= $start_ts AND f.dur > 0
),
judged AS MATERIALIZED (
  SELECT
    *,
    -- A deadline that passed during the frame before counts against that one.
    iif(deadline_ts > due_ts AND delay <= budget, ts + dur - deadline_ts, delay + dur - budget) AS overrun,
    is_late OR delay > budget AS is_missed,
    -- Swapping buffers blocks until the GPU has caught up, and the timeline ends when it has.
    iif((is_late OR delay > budget) AND draw_id IS NOT NULL, (
      SELECT coalesce(max(dur), 0)
      FROM (SELECT name, dur FROM descendant_slice(draw_id) UNION ALL SELECT name, dur FROM slice WHERE id = draw_id)
      WHERE name GLOB 'eglSwapBuffers*' OR name IN ('queueBuffer', 'dequeueBuffer', 'QueuePresentKHR', 'waitOnFences')
    ), 0) AS swap_dur,
    max(dur - ui_dur - render_dur, 0) AS gpu_dur
  FROM delayed
)
SELECT
  row_number() OVER (ORDER BY ts) AS id, utid, ts, dur, CAST(delay AS INT) AS delay, ui_dur, render_dur, draw_id,
  overrun, budget, jank_type, is_missed OR is_shown_late AS is_janky,
  CASE
    WHEN NOT is_missed THEN iif(is_shown_late, 'SurfaceFlinger', NULL)
    WHEN ui_dur IS NULL OR delay + ui_dur >= max(render_dur, gpu_dur) THEN 'app'
    -- It would have been late whatever came after.
    WHEN delay + ui_dur >= max(budget, render_dur / 3, gpu_dur / 3) THEN 'app'
    WHEN gpu_dur + swap_dur > render_dur - swap_dur THEN 'GPU'
    ELSE 'RenderThread'
  END AS at_fault,
  EXISTS (SELECT 1 FROM app_startups l WHERE s.ts BETWEEN l.ts AND l.ts + l.dur) AS in_launch
FROM judged s
ORDER BY ts;
