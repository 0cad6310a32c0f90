/* skill
title = "Chains of waiting threads"
description = """Follows each section's longest wait from waker to waker, through locks and binder \
calls and across processes, to the thread that was not waiting for another."""
scene = "threads"
needs = ["sched"]

[parameters.wait_ms]
type = "float"
default = 16.0
description = "Waits this long are followed."
source = "One frame at 60 Hz."
*/

/* table chains
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
wait_ms = ["ms", "The section's longest wait."]
awaited = ["text", "The last thread of the chain; for a binder thread, its process."]
process = ["text", "That thread's process, if it is another and not named already."]
slice = ["text", "Its innermost slice that covers most of the wait."]
through = ["text", "The threads between, in order, other than binder threads."]
hops = ["int", "The length of the chain."]
activity = ["text", "What it did for longest."]
is_finding = ["bool", "Whether it leads further than the section's own claim sees."]

[anchor]
type = "slices"
main_section = "section"

[claim]
when = "is_finding"
cost = "wait_ms"
adds = """Its longest wait ({wait_ms}) was[, by way of `{through}`,] for `{awaited}`[ of `{process}`], \
which was {activity}[ in `{slice}`]."""
*/
WITH RECURSIVE waits AS MATERIALIZED (
  SELECT m.section, m.ts, max(m.dur) AS dur, m.waker_utid
  FROM app_main_moments m JOIN app_main_totals t USING (section)
  WHERE m.activity IN ('wait', 'lock', 'binder') AND m.dur >= $wait_ms * 1e6
    AND t.wait_ns + t.lock_ns + t.binder_ns >= t.total_ns / 3
  GROUP BY m.section
  ORDER BY 3 DESC LIMIT 5
),
walk (section, hops, utid, ts, end_ts, path) AS (
  SELECT
    section, 1, coalesce(waker_utid, app_holder((SELECT utid FROM app_threads WHERE is_main), ts)),
    ts, ts + dur, NULL
  FROM waits
  UNION ALL
  -- It goes on where the waker itself slept through more than half of the wait.
  SELECT
    w.section, w.hops + 1, coalesce(s.waker_utid, app_holder(w.utid, max(w.ts, s.ts))),
    max(w.ts, s.ts), min(w.end_ts, s.ts + s.dur),
    iif(t.name GLOB '*[Bb]inder:*', w.path, coalesce(w.path || ' → ', '') || coalesce(t.name, t.tid))
  FROM walk w
  CROSS JOIN thread t ON t.utid = w.utid
  CROSS JOIN app_states s ON s.utid = w.utid AND s.ts <= (w.ts + w.end_ts) / 2
  WHERE w.hops < 8 AND w.utid NOT IN (SELECT utid FROM app_threads WHERE is_main)
    AND min(w.end_ts, s.ts + s.dur) - max(w.ts, s.ts) > (w.end_ts - w.ts) / 2
    AND s.activity IN ('wait', 'binder', 'sleep')
),
ends AS MATERIALIZED (SELECT *, max(hops) FROM walk WHERE utid IS NOT NULL GROUP BY section),
doing AS (
  SELECT e.section, s.activity, sum(min(e.end_ts, s.ts + s.dur) - max(e.ts, s.ts)) AS dur
  FROM ends e CROSS JOIN app_states s ON s.utid = e.utid AND s.ts < e.end_ts AND s.ts + s.dur > e.ts
  GROUP BY 1, 2
)
SELECT
  t.section, w.dur / 1e6 AS wait_ms,
  coalesce(iif(last.name GLOB '*[Bb]inder:*' AND last.upid IS NOT $upid, p.name, NULL), last.name, last.tid) AS awaited,
  iif(last.name GLOB '*[Bb]inder:*' OR last.upid IS $upid, NULL, p.name) AS process,
  (
    SELECT s.name FROM thread_track k CROSS JOIN slice s ON s.track_id = k.id AND s.ts < e.end_ts
    WHERE k.utid = e.utid AND iif(s.dur < 0, e.end_ts, min(e.end_ts, s.ts + s.dur)) - max(e.ts, s.ts) > (e.end_ts - e.ts) / 2
    ORDER BY s.depth DESC
  ) AS slice,
  nullif(e.path, last.name) AS through, e.hops,
  coalesce((SELECT activity FROM doing WHERE section = e.section ORDER BY dur DESC), 'unknown') AS activity,
  -- A chain that comes back to the main thread is a deadlock, which has a skill of its own.
  e.utid NOT IN (SELECT utid FROM app_threads WHERE is_main) AND NOT last.is_merged
    -- The section's own claim already names the app's thread that woke it, or the binder call.
    -- A claim on stretches, which have a `utid`, names neither.
    AND (e.hops > 1 OR t.utid IS NOT NULL OR last.upid IS NOT $upid AND last.name NOT GLOB '[Bb]inder:*') AS is_finding
FROM ends e JOIN waits w USING (section) JOIN app_main_totals t USING (section)
CROSS JOIN named_threads last ON last.utid = e.utid
LEFT JOIN process p ON p.upid = last.upid
ORDER BY wait_ms DESC;
