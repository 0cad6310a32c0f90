-- The threads that the app's own code started during the trace.
CREATE OR REPLACE PERFETTO TABLE app_births AS
WITH born AS MATERIALIZED (
  SELECT a.utid, a.name, t.start_ts AS ts, t.end_ts
  FROM app_threads a CROSS JOIN thread t USING (utid)
  WHERE t.start_ts BETWEEN $start_ts AND $end_ts AND NOT a.is_main AND NOT a.is_platform
    AND a.name NOT GLOB '[Bb]inder:*'
),
-- Few configs record that a thread was freed, but its last state shows that it exited.
exited AS MATERIALIZED (
  SELECT utid FROM thread_state WHERE state = 'X' UNION SELECT utid FROM thread_state WHERE state = 'Z'
),
-- A thread's first state names the thread that made it.
made AS (
  SELECT
    b.utid, b.name, b.ts, b.end_ts IS NOT NULL OR b.utid IN exited AS has_ended,
    (SELECT waker_utid FROM thread_state s WHERE s.ts = b.ts AND +s.utid = b.utid) AS creator_utid
  FROM born b
)
SELECT m.*
FROM made m CROSS JOIN app_threads c ON c.utid = m.creator_utid
WHERE NOT c.is_platform
ORDER BY m.ts;
