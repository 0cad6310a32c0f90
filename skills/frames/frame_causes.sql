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
    SELECT _auto_id AS id, utid, ts - delay AS ts, delay + coalesce(ui_dur, dur) AS dur
    FROM app_frames WHERE at_fault = 'app' AND utid IS NOT NULL
  )
),
work AS MATERIALIZED (
  SELECT row_number() OVER () AS id, *
  FROM (
    SELECT s.section, p.utid, p.ts, p.dur
    FROM (SELECT DISTINCT utid FROM late) CROSS JOIN app_pieces p USING (utid)
    CROSS JOIN app_sections s ON s.id = p.owner_id
    WHERE NOT EXISTS (SELECT 1 FROM app_stretches r WHERE r.utid = p.utid AND p.ts BETWEEN r.ts AND r.ts + r.dur - 1)
    UNION ALL
    SELECT section, utid, ts, dur FROM app_stretches
  )
),
shares AS (
  SELECT i.id_0 AS id, w.section, sum(i.dur) AS dur
  FROM _interval_intersect!(((SELECT * FROM late WHERE dur > 0 ORDER BY ts), (SELECT * FROM work ORDER BY ts)), (utid)) i
  JOIN work w ON w.id = i.id_1
  GROUP BY 1, 2
),
largest AS MATERIALIZED (SELECT id, section, max(dur) FROM shares GROUP BY id)
SELECT
  CASE at_fault
    WHEN 'RenderThread' THEN 'render_thread' WHEN 'GPU' THEN 'gpu'
    WHEN 'SurfaceFlinger' THEN 'surface_flinger' ELSE l.section
  END AS cause,
  at_fault, count(*) AS frames, sum(max(overrun, 0)) / 1e6 AS overrun_ms
FROM app_frames f LEFT JOIN largest l ON l.id = f._auto_id
WHERE is_janky
GROUP BY 1, 2
ORDER BY frames DESC, overrun_ms DESC;
