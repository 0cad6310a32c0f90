/* skill
title = "Deadlocks"
description = "Threads that, when the recording stopped, waited for one another through locks or binder calls."
scene = "anr"
needs = ["sections"]

[parameters.stuck_ms]
type = "float"
default = 100.0
description = "Every thread of the cycle must have waited this long."
source = "Our choice: ART names a lock's owner once, so a brief cycle may be one that has moved on."
*/

/* table cycles
[columns]
section = ["text", "The section in which the first thread is stuck: the main thread, if it is held up."]
on_main = ["bool", "Whether that is the main thread."]
felt_only = ["bool", "Whether only instances in a launch or a long message count."]
cycle = ["text", "Who waits for whom."]
stuck_ms = ["ms", "How long the first thread had waited."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"
felt_only = "felt_only"

[claim]
cost = "stuck_ms"
kind = "deadlock"
text = "A deadlock had held `{section}` for {stuck_ms} when the recording stopped: `{cycle}`."
adds = "It is a deadlock: `{cycle}`."
suggestion = "Take these locks in the same order everywhere, and make no blocking call while holding one."
*/
WITH RECURSIVE stuck AS MATERIALIZED (
  SELECT c.utid, t.is_main, iif(t.is_main, 'main', t.name) AS name, s.section, s.role, max(c.dur) AS dur
  FROM app_tree c CROSS JOIN app_threads t USING (utid) CROSS JOIN app_sections s ON s.id = c.owner_id
  WHERE c.is_open AND c.waiting IN ('lock', 'binder') AND c.dur >= $stuck_ms * 1e6
  GROUP BY c.utid
),
walk (first_utid, utid, seen, path, is_closed) AS (
  SELECT utid, utid, ',' || utid || ',', name, FALSE FROM stuck
  UNION ALL
  SELECT
    w.first_utid, t.utid, w.seen || t.utid || ',',
    w.path || ' → ' || coalesce((SELECT name FROM stuck WHERE utid = t.utid), t.name, t.tid),
    instr(w.seen, ',' || t.utid || ',') > 0
  FROM walk w CROSS JOIN thread t ON t.utid = app_holder(w.utid, CAST(trace_end() - $stuck_ms * 1e6 AS INT))
  WHERE NOT w.is_closed AND app_holder(w.utid, trace_end()) = t.utid
),
closed AS MATERIALIZED (
  SELECT s.*, w.seen, w.path, row_number() OVER (ORDER BY s.is_main DESC, s.dur DESC) AS place
  FROM walk w JOIN stuck s ON s.utid = w.first_utid
  WHERE w.is_closed
)
SELECT
  section, is_main AS on_main, is_main AND role != 'app' AND NOT $is_narrowed AS felt_only,
  path AS cycle, dur / 1e6 AS stuck_ms
FROM closed c
-- Each of its threads finds the same cycle.
WHERE NOT EXISTS (SELECT 1 FROM closed o WHERE o.place < c.place AND instr(o.seen, ',' || c.utid || ','))
ORDER BY place;
