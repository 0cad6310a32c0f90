-- The main thread's time as the claims divide it, so that a skill can say more about one of them.

-- Each moment of the app's labels, of the platform's sections that were felt, and of the stretches.
CREATE OR REPLACE PERFETTO TABLE app_main_moments AS
SELECT s.section, m.ts, m.dur, m.activity, m.waker_utid, m.blocked_function
FROM app_sections s CROSS JOIN app_moments m ON m.owner_id = s.id
WHERE s.is_main AND (s.role = 'app' OR s.is_felt OR $is_narrowed)
UNION ALL
SELECT s.section, m.ts, m.dur, m.activity, m.waker_utid, m.blocked_function
FROM app_stretches s CROSS JOIN app_gap_moments m USING (stretch)
ORDER BY 2;

-- A row for each `section` of those. The first five columns form its anchor: a section's instances,
-- or, where there is a `utid`, the longest stretch.
CREATE OR REPLACE PERFETTO TABLE app_main_totals AS
WITH anchors AS MATERIALIZED (
  SELECT section, role != 'app' AND NOT $is_narrowed AS felt_only, NULL AS utid, ts, dur, max(owned_ns)
  FROM app_sections
  WHERE is_main AND (role = 'app' OR is_felt OR $is_narrowed)
  GROUP BY section
  UNION ALL
  SELECT section, FALSE, utid, ts, dur, max(dur) FROM app_stretches GROUP BY section
),
totals AS (
  SELECT
    section, sum(dur) AS total_ns,
    total(dur) FILTER (WHERE activity = 'cpu') AS cpu_ns,
    total(dur) FILTER (WHERE activity = 'runnable') AS runnable_ns,
    total(dur) FILTER (WHERE activity = 'wait') AS wait_ns,
    total(dur) FILTER (WHERE activity = 'lock') AS lock_ns,
    total(dur) FILTER (WHERE activity = 'binder') AS binder_ns,
    total(dur) FILTER (WHERE activity = 'io') AS io_ns,
    count(*) FILTER (WHERE activity = 'binder') AS binder_count
  FROM app_main_moments
  GROUP BY section
)
SELECT
  section, felt_only, utid, ts, dur,
  total_ns, cpu_ns, runnable_ns, wait_ns, lock_ns, binder_ns, io_ns, binder_count
FROM totals JOIN anchors USING (section);
