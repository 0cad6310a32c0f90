/* skill
title = "Stuck threads in a thread dump"
description = "Deadlocks and queues for one lock that the main thread is not part of, and every thread."
scene = "anr"
needs = ["thread_dump"]

[parameters.queue_threads]
type = "int"
default = 4
description = "This many threads behind one holder are a finding."
source = "Our choice: the size of a small pool, which then does no other work."
*/

/* table stuck
[columns]
utid = ["int", "One of the threads that wait."]
thread = ["text", "Its name."]
function = ["text", "Its innermost function of the app."]
threads = ["int", "The threads that are stuck."]
last_thread = ["text", "The thread at the end of its chain of holders."]
last_function = ["text", "That thread's innermost function of the app."]
last_doing = ["text", "What that thread was doing."]
kind = ["text", "`deadlock` if they wait for each other, else `lock`."]
how = ["text", "The same in words."]
waited_ms = ["ms", "Always empty: a dump does not say."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
cost_kind = "thread_time"
kind = "{kind}"
text = """{threads} background threads were {how}: `{thread}` waited in `{function}`, while \
`{last_thread}` was {last_doing} in `{last_function}`."""
suggestion = "Hold a lock only while shared state changes, and take locks in one order everywhere."
limit = 3
*/
WITH main AS (SELECT utid FROM app_dumped_threads WHERE is_main),
apart AS (
  SELECT
    c.*,
    -- A circle is known by its lowest thread.
    iif(
      is_deadlocked,
      (SELECT min(o.utid) FROM app_dumped_chains o WHERE o.is_in_cycle AND instr(c.seen, ',' || o.utid || ',')),
      last_utid
    ) AS knot
  FROM app_dumped_chains c
  WHERE NOT (is_deadlocked AND is_inferred)
),
knots AS (
  SELECT iif(is_deadlocked, knot, min(utid)) AS utid, count(*) AS threads
  FROM apart
  GROUP BY knot
  HAVING (is_deadlocked OR count(*) >= $queue_threads)
    AND NOT max(utid IN main OR last_utid IN main)
)
SELECT
  t.utid, t.thread, t.function, max(k.threads) AS threads, l.thread AS last_thread, l.function AS last_function,
  l.doing AS last_doing, iif(c.is_deadlocked, 'deadlock', 'lock') AS kind,
  iif(c.is_deadlocked, 'in a deadlock', 'queued behind one thread') AS how, NULL AS waited_ms
FROM knots k
JOIN app_dumped_chains c USING (utid)
JOIN app_dumped_threads t USING (utid)
JOIN app_dumped_threads l ON l.utid = c.last_utid
GROUP BY t.frame_id, l.frame_id
ORDER BY c.is_deadlocked DESC, k.threads DESC, t.utid;

/* table threads
[columns]
utid = ["int", "The thread."]
thread = ["text", "Its name."]
state = ["text", "Its state, as ART names it."]
activity = ["text", "What it was doing."]
function = ["text", "Its innermost function of the app, or else of a library or the platform."]
holder_utid = ["int", "The thread that holds the lock that it wants."]

[anchor]
type = "stack"
dumped = "utid"
*/
SELECT utid, thread, state, activity, function, holder_utid
FROM app_dumped_threads
WHERE kind = 'dump'
ORDER BY is_main DESC, origin DESC, utid
LIMIT 200;
