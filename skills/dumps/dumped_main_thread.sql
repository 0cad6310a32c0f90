/* skill
title = "The main thread in a thread dump"
description = """What the main thread was doing when it was dumped, followed through locks to the \
thread at the end. A dump is one instant, so only the ANR's reason can say for how long."""
scene = "anr"
needs = ["thread_dump"]
*/

/* table blocked
[columns]
utid = ["int", "The main thread."]
function = ["text", "Its innermost function of the app."]
lock_class = ["text", "The class of the object whose lock it wants."]
holder = ["text", "The thread that holds that lock."]
last_thread = ["text", "The thread at the end of the chain of holders."]
last_function = ["text", "That thread's innermost function of the app."]
last_doing = ["text", "What that thread was doing."]
kind = ["text", "`deadlock` if the chain of holders is a circle, else `lock`."]
outcome = ["text", "The same, as the start of a sentence."]
waited_ms = ["ms", "How long the system had waited, if the dump says."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
kind = "{kind}"
text = """The main thread was blocked in `{function}`, waiting for the lock of a `{lock_class}` \
that `{holder}` held. {outcome} `{last_thread}` was {last_doing} in `{last_function}`."""
suggestion = """Hold a lock only while shared state changes, never across a sleep, a wait or I/O, \
and take locks in one order everywhere."""
*/
SELECT
  m.utid, m.function, m.lock_class, h.thread AS holder,
  l.thread AS last_thread, l.function AS last_function,
  iif(c.is_deadlocked, 'waiting for a lock of that circle', app_doing(l.activity)) AS last_doing,
  iif(c.is_deadlocked, 'deadlock', 'lock') AS kind,
  CASE
    WHEN c.is_deadlocked THEN 'It is a deadlock, of threads that wait for each other:'
    WHEN l.utid != h.utid THEN 'That thread waited for a lock too, and at the end of the chain'
    ELSE 'Meanwhile'
  END AS outcome,
  (SELECT waited_ms FROM app_dump) AS waited_ms
FROM app_dumped_threads m
JOIN app_dumped_chains c USING (utid)
JOIN app_dumped_threads h ON h.utid = m.holder_utid
JOIN app_dumped_threads l ON l.utid = c.last_utid
WHERE m.is_main;

/* table busy
[columns]
utid = ["int", "The main thread."]
function = ["text", "Its innermost function of the app, or else of a library or the platform."]
kind = ["text", "Its activity."]
doing = ["text", "The same in words."]
waited_ms = ["ms", "How long the system had waited, if the dump says."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
kind = "{kind}"
text = "The main thread was {doing} in `{function}` when it was dumped."
*/
SELECT
  utid, function, iif(activity = 'unknown', 'busy', activity) AS kind, app_doing(activity) AS doing,
  (SELECT waited_ms FROM app_dump) AS waited_ms
FROM app_dumped_threads
WHERE is_main AND holder_utid IS NULL AND activity != 'idle' AND callsite_id IS NOT NULL;

/* table idle
[columns]
thread = ["text", "The main thread."]
reason = ["text", "Why the system declared an ANR."]
waited_ms = ["ms", "How long the system had waited, if the dump says."]

[anchor]
type = "fact"
name = "thread"

[claim]
when = "reason"
cost = "waited_ms"
kind = "late_dump"
text = """The main thread was idle when it was dumped, so the dump does not show what caused \
`{reason}`. It came after the freeze had ended, or the whole device was stalled."""
suggestion = "Look at other dumps of this ANR, or record it: tracepin record --scene anr."
*/
SELECT thread, reason, waited_ms FROM app_dumped_threads, app_dump WHERE is_main AND activity = 'idle';
