/* skill
title = "The conditions"
description = """What the device and the build, and not the code, added to the time that the app's \
user waited: in launches, janky frames and long messages. Where nobody waited, only method tracing is told."""

[parameters.percent]
type = "float"
default = 40.0
description = "A condition that holds for this share of the wait is decisive. From half of it on, it is told."
source = "Our choice: without it, the wait would be noticeably shorter."
*/

/* table emulator
[columns]
is_decisive = ["bool", "Whether it accounts for much of the wait. The findings say that for an emulator."]
*/
SELECT FALSE AS is_decisive FROM app_display WHERE is_emulator AND EXISTS (SELECT 1 FROM app_waited);

/* table debuggable
[columns]
package = ["text", "The app."]
is_decisive = ["bool", "Always false: the trace cannot tell how much it costs."]
*/
SELECT package_name AS package, FALSE AS is_decisive
FROM package_list
WHERE package_name = str_split($process, ':', 0) AND debuggable AND EXISTS (SELECT 1 FROM app_waited)
LIMIT 1;

/* table uncompiled
[columns]
filter = ["text", "How ART had prepared the app's dex files."]
is_decisive = ["bool", "Always false: the trace cannot tell how much it costs."]
*/
WITH files AS (
  SELECT str_split(str_split(name, ' filter=', 1), ' ', 0) AS mode
  FROM app_slices
  WHERE is_main AND name GLOB 'location=* status=* filter=*'
    AND (instr(name, '/' || str_split($process, ':', 0) || '-') OR name GLOB 'location=error*')
)
SELECT max(mode) AS filter, FALSE AS is_decisive
FROM files
WHERE EXISTS (SELECT 1 FROM app_waited)
HAVING count(*) > 0 AND NOT total(mode GLOB 'speed*' OR mode GLOB 'everything*');

/* table method_tracing
[columns]
is_decisive = ["bool", "Always false: the trace cannot tell how much it costs."]
*/
SELECT FALSE AS is_decisive FROM app_format WHERE is_method_trace;

/* table little_draws
[columns]
little_ms = ["ms", "The render thread's mean time for a frame on little cores."]
other_ms = ["ms", "That on the others."]
late_on_little = ["int", "The frames that it made late there."]
late = ["int", "All that it made late."]
is_decisive = ["bool", "Whether those are at least half of the janky frames."]
*/
SELECT
  little_dur / 1e6 AS little_ms, other_dur / 1e6 AS other_ms, late_on_little, c.late,
  2 * late_on_little >= janky AS is_decisive
FROM app_render_cores c, app_jank
WHERE explains AND is_felt;

/* table little_cores
[columns]
thread = ["text", "The thread."]
little_ms = ["ms", "Its time on little cores while the user waited."]
cpu_ms = ["ms", "Its time on any."]
is_decisive = ["bool", "Whether that is `percent` of the wait."]
*/
WITH placed AS (
  SELECT s.utid, total(s.dur * c.is_little) AS little, total(s.dur) AS cpu
  FROM app_waited_states s CROSS JOIN app_cpus c USING (cpu)
  WHERE s.state = 'Running'
  GROUP BY s.utid
),
whole AS (SELECT sum(dur) * $percent / 100 AS much FROM app_waited)
SELECT iif(t.is_main, 'main', t.name) AS thread, little / 1e6 AS little_ms, cpu / 1e6 AS cpu_ms, little >= much AS is_decisive
FROM placed JOIN app_threads t USING (utid), whole
WHERE little >= max(cpu / 2, much / 2, 16e6)
  AND NOT (t.role = 'render' AND EXISTS (SELECT 1 FROM app_render_cores WHERE explains))
ORDER BY little DESC
LIMIT 1;

/* table low_clock
[columns]
slow_ms = ["ms", "The time in which the threads ran at under half of their CPU's top clock."]
mean_mhz = ["int", "Their mean clock then."]
top_mhz = ["int", "The mean of those CPUs' top clocks."]
is_decisive = ["bool", "Whether that is `percent` of the wait."]
*/
WITH whole AS (SELECT sum(dur) * $percent / 100 AS much FROM app_waited)
SELECT
  sum(dur) / 1e6 AS slow_ms, round(sum(khz * dur) / sum(dur) / 1e3) AS mean_mhz,
  round(sum(top_khz * dur) / sum(dur) / 1e3) AS top_mhz, sum(dur) >= much AS is_decisive
FROM app_waited_clocks, whole
WHERE NOT is_cap AND khz < top_khz / 2
HAVING sum(dur) >= max(much / 2, 16e6);

/* table capped_clock
[columns]
capped_ms = ["ms", "The time in which the threads ran on a CPU whose clock was capped by a fifth or more."]
cap_mhz = ["int", "The mean cap then."]
top_mhz = ["int", "The mean of those CPUs' top clocks."]
is_decisive = ["bool", "Whether that is `percent` of the wait, under a cap of two thirds or less."]
*/
WITH whole AS (SELECT sum(dur) * $percent / 100 AS much FROM app_waited)
SELECT
  sum(dur) / 1e6 AS capped_ms, round(sum(khz * dur) / sum(dur) / 1e3) AS cap_mhz,
  round(sum(top_khz * dur) / sum(dur) / 1e3) AS top_mhz,
  sum(dur) >= much AND 3 * sum(khz * dur) <= 2 * sum(top_khz * dur) AS is_decisive
FROM app_waited_clocks, whole
WHERE is_cap AND khz <= 0.8 * top_khz
HAVING sum(dur) >= max(much / 2, 16e6);

/* table cooling
[columns]
device = ["text", "A cooling device of the CPU or GPU that was on while the user waited."]
step = ["int", "Its highest step then."]
is_decisive = ["bool", "Always false: a step does not tell how much it slows."]
*/
WITH steps AS (
  SELECT k.name, c.value, c.ts, lead(c.ts, 1, trace_end()) OVER (PARTITION BY k.id ORDER BY c.ts) AS end_ts
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.name GLOB '*[cg]pu* Cooling Device' AND EXISTS (SELECT 1 FROM app_waited)
)
SELECT replace(name, ' Cooling Device', '') AS device, max(value) AS step, FALSE AS is_decisive
FROM steps s
WHERE value > 0 AND EXISTS (SELECT 1 FROM app_waited w WHERE w.ts < s.end_ts AND w.ts + w.dur > s.ts)
HAVING count(*) > 0;

/* table memory_pressure
[columns]
kills = ["int", "The processes that were killed to free memory during the recording; empty if none."]
reclaim_ms = ["ms", "The time in which the threads themselves had to free memory while the user waited."]
kswapd_percent = ["percent", "The share of the wait in which the kernel's kswapd ran; empty below a fifth."]
is_decisive = ["bool", "Whether freeing memory, and with it waiting for the disk, is `percent` of the wait."]
*/
WITH kswapd AS MATERIALIZED (
  SELECT s.id, s.ts, s.dur FROM thread t CROSS JOIN sched s USING (utid)
  WHERE t.name GLOB 'kswapd*' AND s.dur > 0 AND EXISTS (SELECT 1 FROM app_waited)
),
measured AS MATERIALIZED (
  SELECT
    (SELECT count(*) FROM app_kills) AS kills,
    (
      SELECT total(s.dur) FROM app_slices s
      WHERE s.name = 'mm_vmscan_direct_reclaim'
        AND EXISTS (SELECT 1 FROM app_waited w WHERE w.utid = s.utid AND s.ts BETWEEN w.ts AND w.ts + w.dur)
    ) AS reclaim,
    (
      SELECT total(min(k.ts + k.dur, w.ts + w.dur) - max(k.ts, w.ts))
      FROM app_waited w JOIN kswapd k ON k.ts < w.ts + w.dur AND k.ts + k.dur > w.ts
    ) AS swapping,
    (SELECT total(dur) FROM app_waited_states WHERE state GLOB 'D*') AS blocked,
    sum(dur) AS whole
  FROM app_waited
)
SELECT
  nullif(kills, 0) AS kills, nullif(reclaim, 0) / 1e6 AS reclaim_ms,
  iif(swapping >= whole / 5, min(100, 100 * swapping / whole), NULL) AS kswapd_percent,
  max(reclaim, iif(swapping >= whole / 2, blocked, 0)) >= whole * $percent / 100 AS is_decisive
FROM measured
WHERE whole > 0 AND (kills OR reclaim >= whole / 20 OR swapping >= whole / 2);

/* table busy_cpus
[columns]
runnable_ms = ["ms", "The time in which the threads were ready to run but had no CPU."]
process = ["text", "The process that ran most in the longest such waits."]
percent = ["percent", "Its share of all that ran then."]
own_percent = ["percent", "The share of the app's own threads; empty below a fifth."]
is_profiler = ["bool", "Whether that process is a tracer or a profiler, and took a sixth or more."]
is_decisive = ["bool", "Whether waiting for a CPU is `percent` of the wait."]
*/
WITH whole AS MATERIALIZED (
  SELECT
    (SELECT total(dur) FROM app_waited_states WHERE state IN ('R', 'R+')) AS runnable,
    (SELECT sum(dur) FROM app_waited) * $percent / 100 AS much
),
waits AS MATERIALIZED (
  SELECT ts, ts + dur AS end_ts FROM app_waited_states, whole
  WHERE state IN ('R', 'R+') AND runnable >= max(much / 2, 16e6)
  ORDER BY dur DESC LIMIT 50
),
rivals AS MATERIALIZED (
  SELECT
    coalesce(p.name, t.name, 'tid ' || t.tid) AS name, coalesce(t.upid IN (SELECT upid FROM app_processes), FALSE) AS is_own,
    sum(min(w.end_ts, s.ts + s.dur) - max(w.ts, s.ts)) AS dur
  FROM waits w
  -- On a busy device no thread keeps its CPU for longer than this.
  CROSS JOIN sched s ON s.ts BETWEEN w.ts - 100000000 AND w.end_ts
  CROSS JOIN thread t ON t.utid = s.utid
  LEFT JOIN named_processes p ON p.upid = t.upid
  WHERE s.ts + s.dur > w.ts AND t.tid != 0
  GROUP BY 1, 2
),
shares AS (SELECT *, 100.0 * dur / sum(dur) OVER () AS percent FROM rivals),
own AS (SELECT total(percent) AS percent FROM shares WHERE is_own)
SELECT
  runnable / 1e6 AS runnable_ms, s.name AS process, s.percent, iif(own.percent >= 20, own.percent, NULL) AS own_percent,
  regexp_extract(s.name, '([^/]*)$') IN (
    'traced', 'traced_perf', 'traced_probes', 'perfetto', 'heapprofd', 'simpleperf', 'atrace'
  ) AND s.percent >= 100 / 6.0 AS is_profiler,
  runnable >= much AS is_decisive
FROM shares s, own, whole
-- Where the app's own threads took the CPUs, that is a finding.
WHERE NOT is_own AND own.percent < 50
ORDER BY s.dur DESC
LIMIT 1;
