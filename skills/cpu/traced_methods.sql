/* skill
title = "Traced methods"
description = """An ART method trace by the app's methods. Each owns its time and that of the \
libraries and platform code that it calls. Tracing slows every call, so shares say more than times."""
scene = "cpu"
needs = ["methods"]

[parameters.main_ms]
type = "float"
default = 50.0
description = "Owning this much of the main thread is a finding. On other threads it takes ten times that."
source = "Three frames at 60 Hz, as for sections."

[parameters.share_percent]
type = "float"
default = 10.0
description = "So is this share of the time that the app's methods own, in a short trace."
source = "Our choice."
*/

/* table methods
[columns]
method = ["text", "The method."]
on_main = ["bool", "Whether these calls are on the main thread."]
utid = ["int", "The thread of the longest call."]
place = ["text", "The main thread, or other threads."]
calls = ["int", "Its calls. In a sampled trace, the runs of samples that hold it."]
total_ms = ["ms", "From entry to exit. Recursion counts once."]
self_ms = ["ms", "Of that, time in its own code."]
owned_ms = ["ms", "Of that, all but the time in other methods of the app, and a background thread's waits."]
whole_ms = ["ms", "`total_ms`, if that is a tenth more than it owns."]
waiting_ms = ["ms", "Its time in a sleep, a wait or a poll."]
kind = ["text", "`wait` if that is most of what it owns, else `slow_method`."]
stacks = ["text", "The calls under it with most time of their own."]
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "stack"
name = "method"
calls = "stacks"
unit = "ms"
utid = "utid"
on_main = "on_main"
count = "calls"

[claim]
when = "is_finding"
cost = "owned_ms"
kind = "{kind}"
text = """`{method}` took {owned_ms} on {place} in {calls} call(s), counting the library and \
platform code that it calls[; {whole_ms} with the app's other methods]."""
suggestion = "Do less here, call it less often, or move it off the main thread."
limit = 6
*/
WITH RECURSIVE names AS MATERIALIZED (
  SELECT
    name, app_frame_origin(name, '') = 3 AS is_app,
    str_split(name, ':', 0) IN (
      'java.lang.Object.wait', 'java.lang.Thread.sleep', 'sun.misc.Unsafe.park',
      'jdk.internal.misc.Unsafe.park', 'android.os.MessageQueue.nativePollOnce', 'libcore.io.Linux.poll'
    ) AS is_wait
  FROM (SELECT DISTINCT name FROM app_slices)
),
walk (id, utid, is_main, ts, dur, owner_id, is_wait) AS (
  SELECT id, utid, is_main, ts, dur, iif(is_app, id, NULL), is_wait
  FROM app_slices JOIN names USING (name)
  WHERE depth = 0 AND NOT is_platform
  UNION ALL
  SELECT
    s.id, w.utid, w.is_main, s.ts, iif(s.dur < 0, w.ts + w.dur - s.ts, s.dur),
    iif(n.is_app, s.id, w.owner_id), w.is_wait OR n.is_wait
  FROM walk w CROSS JOIN slice s ON s.parent_id = w.id CROSS JOIN names n ON n.name = s.name
),
clipped AS MATERIALIZED (
  SELECT *, max(0, min(ts + dur, $end_ts) - max(ts, $start_ts)) AS ns FROM walk WHERE owner_id IS NOT NULL
),
inside AS MATERIALIZED (
  SELECT s.parent_id AS id, sum(ns) AS ns FROM clipped CROSS JOIN slice s USING (id) GROUP BY 1
),
calls AS (
  SELECT
    c.*, o.name AS method, c.ns - coalesce(i.ns, 0) AS self_ns,
    row_number() OVER (PARTITION BY o.name, is_main ORDER BY c.ns - coalesce(i.ns, 0) DESC, c.id) AS rank,
    -- A call that begins before an earlier one has ended is inside it.
    c.id = owner_id AND c.ts >= coalesce(max(c.ts + c.dur) FILTER (WHERE c.id = owner_id) OVER (
      PARTITION BY o.name, utid ORDER BY c.id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS is_outermost
  FROM clipped c CROSS JOIN slice o ON o.id = owner_id LEFT JOIN inside i ON i.id = c.id
),
methods AS (
  SELECT
    method, is_main, max(utid) FILTER (WHERE rank = 1) AS utid, sum(id = owner_id) AS calls,
    total(ns) FILTER (WHERE is_outermost) / 1e6 AS total_ms,
    total(self_ns) FILTER (WHERE id = owner_id) / 1e6 AS self_ms,
    total(self_ns) FILTER (WHERE is_wait) / 1e6 AS waiting_ms,
    -- A call that outlasts the trace is a thread's own native loop, which may be idle.
    total(self_ns) FILTER (WHERE is_main OR NOT is_wait AND self_ns < 0.9 * trace_dur()) / 1e6 AS owned_ms,
    group_concat(id || ':' || (self_ns / 1e6)) FILTER (WHERE rank <= 40 AND self_ns > 0 AND (is_main OR NOT is_wait)) AS stacks
  FROM calls
  GROUP BY method, is_main
),
judged AS (
  SELECT
    *,
    owned_ms >= iif(is_main, 1, 10) * $main_ms
      OR owned_ms > 0 AND 100 * owned_ms >= $share_percent * sum(owned_ms) OVER () AS is_finding,
    row_number() OVER (ORDER BY total_ms DESC, method) AS total_rank,
    row_number() OVER (ORDER BY owned_ms * iif(is_main, 10, 1) DESC, method) AS harm_rank
  FROM methods
)
SELECT
  str_split(method, ': (', 0) AS method, is_main AS on_main, utid,
  iif(is_main, 'the main thread', 'background threads') AS place,
  calls, total_ms, self_ms, owned_ms, iif(total_ms > 1.1 * owned_ms, total_ms, NULL) AS whole_ms, waiting_ms,
  iif(is_main AND waiting_ms > owned_ms / 2, 'wait', 'slow_method') AS kind, stacks, is_finding
FROM judged
WHERE harm_rank <= 20 OR total_rank <= 20
ORDER BY harm_rank;
