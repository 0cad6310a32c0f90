/* skill
title = "Main-thread work outside any section"
description = """Stretches longer than a frame in which the main thread ran or was blocked, with no \
section to name the code. Sleep counts only while a launch, a frame or an input event was due."""
needs = ["sched"]

[parameters.long_ms]
type = "float"
default = 50.0
for_breakdown = true
description = "This much of them in waits that were felt is a finding."
source = "A long task, in the W3C's Long Tasks API."

[parameters.repeats_ms]
type = "float"
default = 100.0
for_breakdown = true
description = "At other times it takes this much."
source = "The delay at which a response stops feeling immediate (Nielsen, 1993)."
*/

/* table stretches
[columns]
section = ["text", "A name for the stretches with this activity."]
activity = ["text", "What the thread mostly did in them."]
count = ["int", "How many there were."]
total_ms = ["ms", "Their sum."]
median_ms = ["ms", "Their median."]
worst_ms = ["ms", "The longest."]
startup_ms = ["ms", "Of the total, time in a launch."]
utid = ["int", "The main thread."]
ts = ["ns", "The start of the longest."]
dur = ["ns", "Its duration."]

[anchor]
type = "interval"
name = "section"
utid = "utid"
ts = "ts"
dur = "dur"
*/
SELECT
  section, activity, count(*) AS count, sum(dur) / 1e6 AS total_ms, percentile(dur, 50) / 1e6 AS median_ms,
  max(dur) / 1e6 AS worst_ms, total(dur) FILTER (WHERE in_launch) / 1e6 AS startup_ms, utid, ts, dur
FROM app_stretches
GROUP BY section
ORDER BY total_ms DESC;
