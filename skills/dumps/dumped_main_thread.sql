/* skill
title = "The main thread in a thread dump"
description = """What the main thread was doing when it was dumped, followed through locks to the \
thread at the end. A dump is one instant, so only the ANR's reason can say for how long. Several \
dumps that show the same are one row."""
scene = "anr"
needs = ["thread_dump"]
*/

/* table blocked
[columns]
utid = ["int", "The main thread."]
function = ["text", "Its innermost function of the app."]
lock_class = ["text", "The class of the object whose lock it wants."]
doing = ["text", "What it wanted the lock for, where that is a known call."]
holder = ["text", "The thread that holds that lock."]
last_thread = ["text", "The thread at the end of the chain of holders."]
last_function = ["text", "That thread's innermost function of the app."]
last_doing = ["text", "What that thread was doing."]
kind = ["text", "`deadlock` if the chain of holders is a circle, else `lock`."]
outcome = ["text", "The same, as the start of a sentence."]
waited_ms = ["ms", "How long the system had waited, if the dump says."]
holder_basis = ["text", "`named` by the dump, `inferred` from the stacks, `missing` from the dump, or `unknown`."]
held = ["text", "The same in words."]
unseen = ["text", "The holder at the end of the chain, if the dump lacks its stack."]
dumps = ["int", "The dumps that show this, if several do."]
advice = ["text", "What to do about it."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
kind = "{kind}"
text = """The main thread was blocked in `{function}`, waiting for a lock[ of class `{lock_class}`].[ It \
was {doing}.] {held}[ `{holder}`].[ {outcome} `{last_thread}` was {last_doing} in `{last_function}`.][ The stack \
of `{unseen}` is missing from the report, so it cannot show why the lock was held.][ {dumps} dumps \
show this.]"""
suggestion = "{advice}"
*/
WITH blocked AS (
  SELECT
    m.*, c.is_deadlocked, c.is_inferred, l.utid AS last_utid, l.frame_id AS last_frame_id,
    l.thread AS last_thread, iif(l.callsite_id IS NULL, NULL, l.function) AS last_function, l.doing AS last_doing,
    CASE
      WHEN m.holder_basis = 'missing' THEN m.holder
      WHEN l.holder_basis = 'missing' THEN l.holder
      WHEN l.callsite_id IS NULL THEN l.thread
    END AS unseen
  FROM app_dumped_threads m
  LEFT JOIN app_dumped_chains c USING (utid)
  LEFT JOIN app_dumped_threads l ON l.utid = c.last_utid
  WHERE m.is_main AND m.kind = 'dump' AND m.activity = 'lock' AND m.callsite_id IS NOT NULL
)
SELECT
  min(utid) AS utid, function, lock_class, iif(is_specific, doing, NULL) AS doing, holder, last_thread, last_function,
  iif(is_deadlocked, 'waiting for a lock of that circle', last_doing) AS last_doing,
  iif(is_deadlocked AND NOT is_inferred, 'deadlock', 'lock') AS kind,
  CASE
    WHEN is_deadlocked THEN iif(is_inferred, 'It looks like', 'It is') || ' a deadlock, of threads that wait for each other:'
    WHEN last_utid != holder_utid THEN 'That thread waited for a lock too, and at the end of the chain'
    ELSE 'Meanwhile'
  END AS outcome,
  waited_ms, holder_basis,
  CASE holder_basis
    WHEN 'inferred' THEN 'The report does not name its holder, but the only thread inside the same class was'
    WHEN 'unknown' THEN 'The report does not show which thread held the lock'
    ELSE 'It was held by'
  END AS held,
  unseen, nullif(count(*), 1) AS dumps,
  CASE
    WHEN is_deadlocked THEN 'Take locks in one order everywhere, and call no other code while holding one.'
    WHEN is_specific THEN advice
    WHEN unseen IS NOT NULL OR holder_basis = 'unknown'
      THEN 'The cause is in the thread that held the lock: get the report with all of its threads. Until then, keep the main thread from taking this lock.'
    ELSE advice
  END AS advice
FROM blocked JOIN app_dump USING (dump)
GROUP BY frame_id, last_frame_id
ORDER BY count(*) DESC, 1;

/* table busy
[columns]
utid = ["int", "The main thread."]
function = ["text", "Its innermost function of the app, or else of a library or the platform."]
kind = ["text", "Its activity."]
doing = ["text", "The same in words."]
waited_ms = ["ms", "How long the system had waited, if the dump says."]
called = ["text", "What that function had called."]
within = ["text", "The innermost function of a library inside that call."]
caveat = ["text", "What the stack cannot show."]
worker = ["text", "For a wait, the worker that was likeliest to be busy with the app's code."]
worker_doing = ["text", "What that was doing."]
worker_function = ["text", "Its innermost function of the app."]
dumps = ["int", "The dumps that show this, if several do."]
advice = ["text", "What to do about it."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
kind = "{kind}"
text = """The main thread was {doing} in `{function}`[, which had called `{called}`][, and through it \
`{within}`].[ {caveat}][ \
The report does not name the other thread; `{worker}` was {worker_doing} in `{worker_function}`.][ \
{dumps} dumps show this.]"""
suggestion = "{advice}"
*/
SELECT
  min(m.utid) AS utid, m.function, iif(m.activity = 'unknown', 'busy', m.activity) AS kind, m.doing, d.waited_ms, m.called, m.within,
  nullif(trim(
    iif(m.is_assumed, 'The stack names no thread, and is taken to be the main thread''s. ', '')
    || coalesce(m.caveat || ' ', '') || coalesce(d.memory, '')
  ), '') AS caveat,
  w.thread AS worker, w.doing AS worker_doing, w.function AS worker_function, nullif(count(*), 1) AS dumps, m.advice
FROM app_dumped_threads m
JOIN app_dump d USING (dump)
LEFT JOIN (SELECT * FROM app_dumped_workers WHERE place = 1 AND origin = 3) w ON w.dump = m.dump AND m.activity = 'wait'
WHERE m.is_main AND m.kind = 'dump' AND m.activity NOT IN ('idle', 'lock') AND m.callsite_id IS NOT NULL
GROUP BY m.frame_id, m.activity
ORDER BY count(*) DESC, 1;

/* table idle
[columns]
thread = ["text", "The main thread."]
reason = ["text", "Why the system declared an ANR."]
waited_ms = ["ms", "How long the system had waited, if the dump says and no other shows more."]
utid = ["int", "The main thread."]
others = ["text", "What the rest of the dump shows, if no worker was in the app's code."]
worker = ["text", "Otherwise the worker that is likeliest to matter."]
worker_doing = ["text", "What that was doing."]
worker_function = ["text", "Its innermost function of the app."]
memory = ["text", "A sentence, if the Java heap was all but full."]
dumps = ["int", "The dumps that show this, if several do."]

[anchor]
type = "fact"
name = "thread"
utid = "utid"

[claim]
cost = "waited_ms"
kind = "late_dump"
text = """The main thread was idle when it was dumped, so the dump does not show the cause[ of \
`{reason}`]. If the app froze, the dump came after that had ended, or the whole device was \
stalled.[ {others}][ Meanwhile `{worker}` was {worker_doing} in `{worker_function}`.][ {memory}][ \
{dumps} dumps show this.]"""
suggestion = "Look at other dumps of this ANR, or record it: tracepin record --scene anr."
*/
WITH mains AS MATERIALIZED (SELECT * FROM app_dumped_threads WHERE is_main AND kind = 'dump'),
idle AS MATERIALIZED (
  SELECT min(utid) AS utid, thread, dump, count(*) AS dumps FROM mains WHERE activity = 'idle' HAVING count(*)
)
SELECT
  i.thread, reason, iif(dumps = (SELECT count(*) FROM mains), waited_ms, NULL) AS waited_ms, i.utid,
  CASE
    WHEN w.utid IS NOT NULL THEN NULL
    WHEN EXISTS (SELECT 1 FROM app_dumped_threads t WHERE t.dump = i.dump AND NOT is_main)
      THEN 'No other thread was in the app''s code.'
    ELSE 'The report has no other thread.'
  END AS others,
  w.thread AS worker, w.doing AS worker_doing, w.function AS worker_function, memory, nullif(dumps, 1) AS dumps
FROM idle i JOIN app_dump USING (dump)
LEFT JOIN (SELECT * FROM app_dumped_workers WHERE place = 1 AND origin = 3) w ON w.dump = i.dump;

/* table workers
[columns]
utid = ["int", "A worker, in a dump whose main thread is idle or missing."]
thread = ["text", "Its name."]
function = ["text", "Its innermost function of the app, or else of a library or the platform."]
kind = ["text", "Its activity."]
doing = ["text", "The same in words."]
held_class = ["text", "The class of an object whose lock it held."]
about_main = ["text", "What the dump has of the main thread."]
waited_ms = ["ms", "Always empty: a dump does not say."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
cost_kind = "thread_time"
kind = "{kind}"
text = """`{thread}` was {doing} in `{function}`[, and held a lock of class `{held_class}`]. \
{about_main}, so it cannot show whether this froze the app."""
suggestion = """This matters if the main thread waits for it, as for a lock that it holds. Look for \
that in a report that has the main thread at the time of the freeze."""
limit = 3
*/
SELECT
  min(w.utid) AS utid, w.thread, w.function, iif(w.activity = 'unknown', 'busy', w.activity) AS kind, w.doing, w.held_class,
  iif(m.utid IS NULL, 'The dump has no main thread', 'The dump has the main thread idle') AS about_main, NULL AS waited_ms
FROM app_dumped_workers w
LEFT JOIN (SELECT * FROM app_dumped_threads WHERE is_main AND callsite_id IS NOT NULL) m USING (dump)
WHERE iif(
  m.utid IS NULL, w.origin = 3 OR w.place = 1,
  -- Apps keep threads that sleep or wait for work, and a queue for a lock is `dumped_locks`' to judge.
  m.activity = 'idle' AND w.origin = 3 AND w.activity NOT IN ('wait', 'sleep', 'lock')
)
GROUP BY w.frame_id, w.activity
ORDER BY count(*) DESC, w.place, 1;

/* table missing
[columns]
thread = ["text", "The main thread, of which the report has no stack."]
waited_ms = ["ms", "How long the system had waited, if the dump says."]

[anchor]
type = "fact"
name = "thread"

[claim]
cost = "waited_ms"
kind = "incomplete_dump"
text = """The report has no stack of the main thread, and no other thread in it was at work, so it \
cannot show what froze the app."""
suggestion = "Get the whole report, with the stack of the thread named `main`."
*/
SELECT 'main' AS thread, waited_ms
FROM app_dump
WHERE kind = 'dump' AND NOT EXISTS (SELECT 1 FROM app_dumped_workers)
  AND NOT EXISTS (SELECT 1 FROM app_dumped_threads WHERE is_main AND kind = 'dump' AND callsite_id IS NOT NULL)
LIMIT 1;
