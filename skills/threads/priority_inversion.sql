/* skill
title = "Priority inversion"
description = "The main thread waited for a thread of lower priority, which was itself waiting for a CPU."
scene = "threads"
needs = ["sched"]

[parameters.percent]
type = "float"
default = 30.0
description = "The other thread must have lacked a CPU for this share of the wait."
source = "Our choice: a smaller part does not explain the section."
*/

/* table waits
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
thread = ["text", "The thread that ended the section's longest wait."]
priority = ["int", "Its kernel priority. A larger number is a lower priority."]
main_priority = ["int", "The main thread's."]
runnable_ms = ["ms", "Its time without a CPU during that wait."]

[anchor]
type = "slices"
main_section = "section"

[claim]
cost = "runnable_ms"
adds = """That is a priority inversion: `{thread}` (priority {priority}, against {main_priority}) \
had no CPU for {runnable_ms} of the longest wait."""
suggestion = "Do not make the main thread wait for a background thread, or raise that thread's priority."
*/
WITH waits AS MATERIALIZED (
  SELECT section, ts, max(dur) AS dur, waker_utid FROM app_main_moments
  WHERE activity IN ('wait', 'lock') AND dur >= 16e6 AND waker_utid IS NOT NULL
  GROUP BY section ORDER BY 3 DESC LIMIT 5
),
measured AS MATERIALIZED (
  SELECT
    w.*,
    (
      SELECT total(min(s.ts + s.dur, w.ts + w.dur) - max(s.ts, w.ts)) FROM thread_state s
      WHERE s.utid = w.waker_utid AND s.state IN ('R', 'R+') AND s.ts < w.ts + w.dur AND s.ts + s.dur > w.ts
    ) AS runnable_ns
  FROM waits w
),
starved AS MATERIALIZED (
  SELECT
    m.*,
    (SELECT priority FROM sched WHERE utid = m.waker_utid AND ts < m.ts + m.dur ORDER BY ts DESC) AS priority,
    (
      SELECT priority FROM sched
      WHERE utid IN (SELECT utid FROM app_threads WHERE is_main) AND ts <= m.ts ORDER BY ts DESC
    ) AS main_priority
  FROM measured m
  WHERE runnable_ns >= dur * $percent / 100
)
SELECT
  t.section, o.name AS thread, priority, main_priority,
  s.runnable_ns / 1e6 AS runnable_ms
FROM starved s JOIN app_main_totals t USING (section) CROSS JOIN thread o ON o.utid = s.waker_utid
-- The main thread of the app in front outranks all of its workers, so only those below normal count.
WHERE priority > max(main_priority, 120)
ORDER BY runnable_ms DESC;
