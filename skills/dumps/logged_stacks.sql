/* skill
title = "Stacks in a log"
description = """StrictMode's violations and ART's long waits for a monitor, which come with a \
duration; and, in a report that has nothing else, exceptions."""
scene = "anr"
needs = ["thread_dump"]
*/

/* table violations
[columns]
utid = ["int", "The thread of the longest."]
function = ["text", "The innermost function of the app, or else of a library or the platform."]
called = ["text", "What that function had called."]
checker = ["text", "StrictMode, or Room, which has a check of its own."]
what = ["text", "What it objected to."]
thread = ["text", "On which thread."]
kind = ["text", "The thread's activity."]
times = ["int", "How often it was logged for this statement."]
repeats = ["int", "The same, if more than once."]
worst_ms = ["ms", "The longest duration logged. Those of one message overlap, so they are not summed."]
cost_kind = ["text", "`delay` on the main thread, else `thread_time`."]
caveat = ["text", "What the stack cannot show."]
advice = ["text", "What to do about it."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "worst_ms"
kind = "{kind}"
text = """{checker} caught {what}{thread} in `{function}`[, which had called `{called}`].[ It was \
logged {repeats} times.][ It took up to {worst_ms}: StrictMode counts until the thread's current \
message ends.][ {caveat}]"""
suggestion = "{advice}"
*/
WITH kinds (pattern, what, advice) AS (VALUES
  ('*DiskRead*', 'a disk read', NULL), ('*DiskWrite*', 'a disk write', NULL), ('*Network*', 'a network call', NULL),
  ('Room', 'a query', 'Make the query on a worker: declare it `suspend`, or return a Flow.'),
  ('*CustomViolation', 'a call that is marked as slow', 'Make this call on a worker.'),
  ('*LeakedClosable*', 'a resource that was never closed, and was opened', 'Close it, with `use` or try-with-resources.')
),
logged AS (
  SELECT t.*, iif(d.reason = 'Room', 'Room', 'StrictMode') AS checker, d.worst_ms, d.times, coalesce(k.what, 'a violation (' || d.reason || ')', 'a violation') AS what,
    iif(t.activity = 'io', t.advice, coalesce(k.advice, 'The manual of StrictMode says what this policy forbids.')) AS remedy
  FROM app_dumped_threads t
  JOIN app_dump d USING (dump)
  LEFT JOIN kinds k ON d.reason GLOB k.pattern
  WHERE t.kind = 'violation' AND t.callsite_id IS NOT NULL
)
SELECT
  utid, function, called, checker, what,
  CASE WHEN checker = 'Room' THEN ' on the main thread' WHEN is_assumed OR activity != 'io' AND worst_ms IS NULL THEN '' WHEN is_main THEN ' on the main thread' ELSE ' on a worker' END AS thread,
  iif(activity = 'io', 'io', 'violation') AS kind, sum(times) AS times, nullif(sum(times), 1) AS repeats,
  nullif(max(coalesce(worst_ms, 0)), 0) AS worst_ms, iif(is_main, 'delay', 'thread_time') AS cost_kind,
  caveat, remedy AS advice
FROM logged
GROUP BY frame_id, is_main
ORDER BY is_main DESC, worst_ms DESC, origin DESC, times DESC, utid
LIMIT 100;

/* table contention
[columns]
utid = ["int", "One of the threads that waited."]
thread = ["text", "Which it was."]
function = ["text", "The function that waited. Android 6 and older do not log it."]
holder = ["text", "The thread that held the lock. Android 6 and older do not log it."]
owner_function = ["text", "The function in which it held it."]
times = ["int", "The waits."]
repeats = ["int", "The same, if more than one."]
waited_ms = ["ms", "Their sum."]
cost_kind = ["text", "`thread_time` for workers, else `delay`."]

[anchor]
type = "stack"
dumped = "utid"
count = "times"

[claim]
cost = "waited_ms"
kind = "lock"
text = """{thread} waited {waited_ms}[, over {repeats} waits,][ in `{function}`] for a lock that \
was held[ by `{holder}`][ in `{owner_function}`]."""
suggestion = "Hold a lock only while shared state changes, never across a sleep, a wait or I/O."
*/
SELECT
  min(w.utid) AS utid, CASE WHEN w.is_assumed THEN 'A thread' WHEN w.is_main THEN 'The main thread' ELSE 'A worker' END AS thread,
  iif(w.callsite_id IS NULL, NULL, w.function) AS function, nullif(w.holder, 'unnamed') AS holder,
  iif(h.callsite_id IS NULL, NULL, h.function) AS owner_function,
  sum(d.times) AS times, nullif(sum(d.times), 1) AS repeats, sum(d.waited_ms) AS waited_ms,
  iif(w.is_main, 'delay', 'thread_time') AS cost_kind
FROM app_dumped_threads w
JOIN app_dump d USING (dump)
JOIN app_dumped_threads h ON h.utid = w.holder_utid
WHERE w.kind = 'contention'
GROUP BY w.frame_id, h.frame_id, w.is_main
ORDER BY w.is_main DESC, waited_ms DESC, 1
LIMIT 100;

/* table exceptions
[columns]
utid = ["int", "The thread that threw it."]
thrown = ["text", "The class of its innermost cause."]
function = ["text", "The innermost function of the app, or else of a library or the platform."]
advice = ["text", "What to get instead."]
waited_ms = ["ms", "Always empty: nothing was timed."]

[anchor]
type = "stack"
dumped = "utid"

[claim]
cost = "waited_ms"
kind = "exception"
text = """`{thrown}` was thrown under `{function}`. That is the stack of a failure, so it cannot \
show what was slow."""
suggestion = "{advice}"
limit = 3
*/
SELECT
  min(utid) AS utid, reason AS thrown, function,
  iif(
    reason GLOB '*OutOfMemory*',
    'The last allocation is seldom the one to blame. A heap dump shows what holds the memory: tracepin record --scene memory.',
    'For a freeze, paste the ANR''s stacks. For anything else that is slow, use tracepin record.'
  ) AS advice,
  NULL AS waited_ms
FROM app_dumped_threads t JOIN app_dump USING (dump)
WHERE t.kind = 'exception' AND callsite_id IS NOT NULL
GROUP BY reason, frame_id
ORDER BY origin DESC, 1;
