/* skill
title = "Thread churn"
description = """Code that starts many threads. It is anchored on the section that starts them; \
failing that, on the section that they run; failing that, on the time in which they were started."""
scene = "threads"
needs = ["sched"]

[parameters.threads]
type = "int"
default = 20
description = "This many are a finding if most have ended again, and otherwise three times as many."
source = "Our choice: more than a pool for an eight-core device needs."
*/

/* table creators
[columns]
section = ["text", "The section, if there is one."]
on_main = ["bool", "Whether it ran on the main thread."]
felt_only = ["bool", "Whether only instances in a launch or a long message count."]
utid = ["int", "With no section: the thread that started them."]
ts = ["ns", "When the first was started."]
dur = ["ns", "From then until the last."]
threads = ["int", "The threads."]
ended = ["int", "Those that ended during the trace."]
example = ["text", "The name of one."]
cpu_ms = ["ms", "The CPU time of them all."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"
felt_only = "felt_only"
utid = "utid"
ts = "ts"
dur = "dur"

[claim]
when = "is_finding"
cost = "cpu_ms"
cost_kind = "thread_time"
kind = "thread_churn"
text = """The app started {threads} threads such as `{example}`[, for `{section}`]. They ran \
for {cpu_ms} in all, and {ended} of them ended again."""
adds = "That work started {threads} threads such as `{example}`, and {ended} of them ended again."
suggestion = "Give the tasks to a shared pool, such as an Executor, instead of starting a thread for each."
*/
WITH cpu AS MATERIALIZED (
  SELECT utid, sum(dur) AS dur FROM sched
  WHERE (SELECT count(*) FROM app_births) >= $threads AND utid IN (SELECT utid FROM app_births) AND dur > 0
  GROUP BY utid
),
theirs AS MATERIALIZED (
  SELECT utid, id, max(owned_ns) FROM app_sections WHERE role = 'app' AND NOT is_main GROUP BY utid
),
-- The piece of its creator's time that began last before each birth.
placed AS (
  SELECT
    b.*, cpu.dur AS cpu_ns,
    coalesce(
      (
        SELECT iif(p.ts + p.dur >= b.ts, p.owner_id, NULL)
        FROM (SELECT owner_id, max(ts) AS ts, dur FROM app_pieces WHERE utid = b.creator_utid AND ts <= b.ts) p
      ),
      theirs.id
    ) AS owner_id
  FROM cpu JOIN app_births b USING (utid) LEFT JOIN theirs USING (utid)
)
SELECT
  s.section, s.is_main AS on_main,
  s.is_main AND s.role != 'app' AND NOT $is_narrowed AND max(s.is_felt) AS felt_only,
  iif(s.id IS NULL, b.creator_utid, NULL) AS utid, min(b.ts) AS ts, max(b.ts) - min(b.ts) + 1 AS dur,
  count(*) AS threads, sum(b.has_ended) AS ended, min(b.name) AS example, sum(b.cpu_ns) / 1e6 AS cpu_ms,
  count(*) >= $threads * iif(sum(b.has_ended) * 2 >= count(*), 1, 3) AS is_finding
FROM placed b LEFT JOIN app_sections s ON s.id = b.owner_id
GROUP BY s.section, s.is_main, iif(s.id IS NULL, b.creator_utid, NULL)
ORDER BY threads DESC
LIMIT 10;
