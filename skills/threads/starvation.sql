/* skill
title = "Starvation"
description = "Sections in which the main thread was ready to run but had no CPU, and who ran meanwhile."
scene = "threads"
needs = ["sched"]

[parameters.percent]
type = "float"
default = 25.0
description = "From this share of a section on, the threads that ran are looked up."
source = "Our choice: a smaller part does not explain the section."
*/

/* table sections
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
runnable_ms = ["ms", "Its time waiting for a CPU."]
rival = ["text", "The threads that ran most in its longest such waits, by the start of their name."]
process = ["text", "Their process."]
threads = ["int", "How many they are."]
percent = ["percent", "Their share of all that ran then."]
advice = ["text", "What to do about it."]
is_finding = ["bool", "Whether they took a third or more, and so stand out."]

[anchor]
type = "slices"
main_section = "section"

[claim]
when = "is_finding"
cost = "runnable_ms"
adds = "While it waited longest, `{rival}`[ of `{process}`] took {percent} of the CPU time on {threads} thread(s)."
suggestion = "{advice}"
*/
WITH starved AS MATERIALIZED (
  SELECT * FROM app_main_totals WHERE runnable_ns >= max(16e6, total_ns * $percent / 100)
  ORDER BY runnable_ns DESC LIMIT 5
),
waits AS MATERIALIZED (
  SELECT * FROM (
    SELECT m.section, m.ts, m.ts + m.dur AS end_ts, row_number() OVER (PARTITION BY m.section ORDER BY m.dur DESC) AS place
    FROM starved CROSS JOIN app_main_moments m USING (section)
    WHERE m.activity = 'runnable'
  )
  WHERE place <= 10
),
rivals AS (
  SELECT
    w.section, t.upid, coalesce(nullif(rtrim(t.name, '0123456789-_#:/ '), ''), t.name, 'unnamed') AS name,
    count(DISTINCT s.utid) AS threads, sum(min(w.end_ts, s.ts + s.dur) - max(w.ts, s.ts)) AS dur
  FROM waits w
  -- On a busy device no thread keeps its CPU for longer than this.
  CROSS JOIN sched s ON s.ts BETWEEN w.ts - 100000000 AND w.end_ts
  CROSS JOIN thread t ON t.utid = s.utid
  WHERE s.ts + s.dur > w.ts AND t.tid != 0 AND s.utid NOT IN (SELECT utid FROM app_threads WHERE is_main)
  GROUP BY 1, 2, 3
),
largest AS (SELECT *, max(dur), 100.0 * max(dur) / sum(dur) AS percent FROM rivals GROUP BY section)
SELECT
  t.section, t.runnable_ns / 1e6 AS runnable_ms,
  r.name AS rival, p.name AS process, r.threads, r.percent,
  iif(
    r.upid IN (SELECT upid FROM app_processes), 'Run fewer of these threads, or give them THREAD_PRIORITY_BACKGROUND.',
    'Other processes took the CPUs. Record again on a quiet device before changing the app.'
  ) AS advice,
  r.percent >= 100 / 3.0 AS is_finding
FROM starved t JOIN largest r USING (section) LEFT JOIN named_processes p ON p.upid = r.upid
ORDER BY runnable_ms DESC;
