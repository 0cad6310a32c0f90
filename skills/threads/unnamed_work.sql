/* skill
title = "Main-thread work outside any section"
description = """Stretches longer than a frame in which the main thread ran or was blocked, with no \
section to name the code. Sleep counts only while a launch, a frame or an input event was due."""
scene = "main_thread"
needs = ["sched"]

[parameters.long_ms]
type = "float"
default = 50.0
description = "One stretch this long is a finding."
source = "A long task, in the W3C's Long Tasks API."

[parameters.repeats_ms]
type = "float"
default = 100.0
description = "Stretches that add up to this are a finding."
source = "The delay at which a response stops feeling immediate (Nielsen, 1993)."
*/

/* table stretches
[columns]
section = ["text", "A name for the stretches with this activity."]
activity = ["text", "What the thread mostly did in them."]
count = ["int", "How many there were."]
total_ms = ["ms", "Their sum, without `hot_ms`."]
hot_ms = ["ms", "Their time in hot functions, which the CPU scene claims."]
median_ms = ["ms", "Their median, if there were several."]
worst_ms = ["ms", "The longest."]
startup_ms = ["ms", "Of the total, time in a launch."]
utid = ["int", "The main thread."]
ts = ["ns", "The start of the longest."]
dur = ["ns", "Its duration."]
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "interval"
name = "section"
utid = "utid"
ts = "ts"
dur = "dur"

[claim]
when = "is_finding"
cost = "total_ms"
text = """The main thread spent {total_ms} outside any section, mostly {activity}\
[, in {count} stretches (median {median_ms}, worst {worst_ms})][, not counting {hot_ms} in \
hot functions]."""
*/
WITH hot AS MATERIALIZED (
  SELECT section, sum(interval_ms) AS hot_ms, total(interval_ms) FILTER (WHERE in_launch) AS launch_ms
  FROM app_stretch_samples WHERE is_hot GROUP BY section
),
stretches AS (
  SELECT
    section, activity, count(*) AS count, max(0, sum(dur) / 1e6 - coalesce(hot_ms, 0)) AS total_ms, hot_ms,
    iif(count(*) > 1, percentile(dur, 50) / 1e6, NULL) AS median_ms, max(dur) / 1e6 AS worst_ms,
    max(0, total(dur) FILTER (WHERE in_launch) / 1e6 - coalesce(launch_ms, 0)) AS startup_ms, utid, ts, dur
  FROM app_stretches LEFT JOIN hot USING (section)
  GROUP BY section
)
SELECT
  *,
  (min(worst_ms, total_ms) >= $long_ms OR total_ms >= $repeats_ms)
    -- A small rest is no more than the error of sampling.
    AND 3 * total_ms >= coalesce(hot_ms, 0) AS is_finding
FROM stretches
ORDER BY total_ms DESC;
