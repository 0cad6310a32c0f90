/* skill
title = "Chatty binder calls"
description = """Sections in which the main thread made many short binder calls. It counts the \
waits that a binder thread ended, so it needs no binder slices."""
scene = "io"
needs = ["sched"]

[parameters.calls]
type = "int"
default = 50
description = "This many calls, of under 5 ms on average, are chatty."
source = "Our choice: no phase of the launches that we measured made more than about half as many."
*/

/* table sections
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
calls = ["int", "Its binder calls."]
binder_ms = ["ms", "Its time waiting for their replies."]
server = ["text", "The process that answered most of them."]

[anchor]
type = "slices"
main_section = "section"

[claim]
cost = "binder_ms"
adds = "It is chatty: {calls} short binder calls[, mostly to `{server}`]."
suggestion = "Ask once and keep the answer, or use a call that answers for many items at a time."
*/
SELECT
  t.section, t.binder_count AS calls, t.binder_ns / 1e6 AS binder_ms,
  (
    SELECT p.name FROM app_main_moments m CROSS JOIN thread w ON w.utid = m.waker_utid CROSS JOIN process p USING (upid)
    WHERE m.section = t.section AND m.activity = 'binder'
    GROUP BY p.upid ORDER BY count(*) DESC
  ) AS server
FROM app_main_totals t
WHERE t.binder_count >= $calls AND t.binder_ns < t.binder_count * 5e6 AND t.binder_ns >= t.total_ns / 5
  -- A phase that comes with every launch adds up its few calls over many launches.
  AND t.binder_count >= $calls * (SELECT count(*) FROM app_startups)
ORDER BY binder_ms DESC;
