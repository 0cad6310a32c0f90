/* skill
title = "Causes of janky frames"
description = """Gives each janky frame to one cause: the section that took most of its UI \
thread's time, or else the later stage that was slow."""
scene = "frames"
needs = ["frames"]
*/

/* table causes
[columns]
cause = ["text", "A section, or render_thread, gpu or surface_flinger."]
at_fault = ["text", "app, RenderThread, GPU or SurfaceFlinger."]
frames = ["int", "The janky frames that it was the largest part of."]
overrun_ms = ["ms", "By how much they missed their deadlines, in all."]
*/
INCLUDE PERFETTO MODULE intervals.intersect;

WITH late AS MATERIALIZED (
  SELECT id, utid, ts, min(dur, lead(ts, 1, trace_end()) OVER (ORDER BY ts) - ts) AS dur
  FROM (
    SELECT id, utid, ts - delay AS ts, delay + coalesce(ui_dur, dur) AS dur
    FROM app_frames WHERE at_fault = 'app' AND utid IS NOT NULL
  )
),
-- One range of ids for the two tables: first the stretches, then the pieces of sections.
work AS MATERIALIZED (
  SELECT _auto_id AS id, utid, ts, dur FROM app_stretches
  UNION ALL
  SELECT p._auto_id + (SELECT count(*) FROM app_stretches), p.utid, p.ts, p.dur
  FROM (SELECT DISTINCT utid FROM late) CROSS JOIN app_pieces p USING (utid)
  CROSS JOIN app_sections s ON s.id = p.owner_id
  -- The rest may lie inside a stretch.
  WHERE s.role != 'detail' OR s.is_felt OR s.section GLOB 'Choreographer#*'
),
shares AS (
  SELECT i.id_0 AS id, coalesce(s.section, r.section) AS section, sum(i.dur) AS dur
  FROM _interval_intersect!(
    ((SELECT * FROM late WHERE dur > 0 ORDER BY ts), (SELECT * FROM work ORDER BY ts)), (utid)
  ) i
  LEFT JOIN app_pieces p ON p._auto_id = i.id_1 - (SELECT count(*) FROM app_stretches)
  LEFT JOIN app_sections s ON s.id = p.owner_id
  LEFT JOIN app_stretches r ON r._auto_id = i.id_1
  GROUP BY 1, 2
),
largest AS MATERIALIZED (SELECT id, section, max(dur) FROM shares GROUP BY id)
SELECT
  CASE at_fault
    WHEN 'RenderThread' THEN 'render_thread' WHEN 'GPU' THEN 'gpu'
    WHEN 'SurfaceFlinger' THEN 'surface_flinger' ELSE l.section
  END AS cause,
  at_fault, count(*) AS frames, sum(max(overrun, 0)) / 1e6 AS overrun_ms
FROM app_frames f LEFT JOIN largest l ON l.id = f.id
WHERE is_janky
GROUP BY 1, 2
ORDER BY frames DESC, overrun_ms DESC;
