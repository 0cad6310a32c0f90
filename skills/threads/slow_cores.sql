/* skill
title = "Little cores and low clocks"
description = "On which CPUs, and how fast, the main thread ran in the sections that kept it running longest."
scene = "threads"
needs = ["sched", "frequency"]

[parameters.percent]
type = "float"
default = 50.0
description = "A section that ran at less than this share of the fastest CPU's top clock is told so."
source = "Our choice: it would then run at least twice as fast."
*/

/* table sections
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
cpu_ms = ["ms", "Its time running."]
little_percent = ["percent", "The share of its longest runs that was on little cores."]
mean_mhz = ["int", "Their mean clock."]
top_mhz = ["int", "The highest clock of any CPU in the trace."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "slices"
main_section = "section"

[claim]
when = "is_finding"
cost = "cpu_ms"
adds = "It ran at {mean_mhz} MHz of a possible {top_mhz}, and {little_percent} of it on little cores."
*/
WITH busy AS MATERIALIZED (
  SELECT * FROM app_main_totals WHERE cpu_ns >= max(16e6, total_ns / 2) ORDER BY cpu_ns DESC LIMIT 5
),
runs AS MATERIALIZED (
  SELECT * FROM (
    SELECT m.section, m.ts, m.dur, row_number() OVER (PARTITION BY m.section ORDER BY m.dur DESC) AS place
    FROM busy CROSS JOIN app_main_moments m USING (section)
    WHERE m.activity = 'cpu'
  )
  WHERE place <= 10
),
main AS MATERIALIZED (
  SELECT s.ts, s.dur, s.cpu FROM app_threads t CROSS JOIN sched s USING (utid)
  WHERE t.is_main AND EXISTS (SELECT 1 FROM runs)
),
clocked AS MATERIALIZED (
  SELECT
    r.section, r.dur, c.is_little,
    (SELECT value FROM counter WHERE track_id = c.track_id AND ts <= r.ts + r.dur / 2 ORDER BY ts DESC LIMIT 1) AS khz
  FROM runs r JOIN main s ON r.ts >= s.ts AND r.ts < s.ts + s.dur JOIN app_cpus c USING (cpu)
),
means AS (
  SELECT section, 100.0 * sum(dur * is_little) / sum(dur) AS little_percent, sum(khz * dur) / sum(dur) AS khz
  FROM clocked WHERE khz IS NOT NULL GROUP BY section
)
SELECT
  t.section, t.cpu_ns / 1e6 AS cpu_ms, little_percent,
  round(khz / 1e3) AS mean_mhz, round(top_khz / 1e3) AS top_mhz, khz < top_khz * $percent / 100 AS is_finding
FROM busy t JOIN means USING (section), (SELECT max(top_khz) AS top_khz FROM app_cpus)
ORDER BY cpu_ms DESC;
