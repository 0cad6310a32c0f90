/* skill
title = "Wake-ups"
description = """The app's threads that a timer wakes again and again for next to no work, which \
keeps the CPU out of its deep sleep; and what woke the device from suspend."""
scene = "power"
needs = ["sched"]

[parameters.per_second]
type = "float"
default = 150.0
description = "Timer wake-ups at this rate, for two seconds or more, are a finding."
source = "The rate that Apple's watchdog tolerates in an app; Android publishes none."
*/

/* table threads
[columns]
utid = ["int", "The thread."]
thread = ["text", "Its name."]
ts = ["ns", "Its first timed sleep."]
dur = ["ns", "From then to the end of its last."]
span_ms = ["ms", "The same."]
wakeups = ["int", "Its timed sleeps."]
per_second = ["int", "Their rate."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "interval"
utid = "utid"
ts = "ts"
dur = "dur"

[claim]
when = "is_finding"
cost = "span_ms"
cost_kind = "power"
kind = "polling"
text = "A timer woke `{thread}` {wakeups} times in {span_ms}, {per_second} times a second."
suggestion = "Wait for the event with a callback or a blocking queue, or poll less often."
limit = 2
*/
WITH timed AS (
  SELECT utid, t.name AS thread, min(ts) AS ts, max(ts + dur) - min(ts) AS dur, count(*) AS wakeups
  FROM app_threads t CROSS JOIN app_states s USING (utid)
  WHERE NOT t.is_platform AND t.name NOT GLOB '*Audio*' AND s.activity = 'sleep' AND s.dur < 1e8
    AND ts >= $start_ts AND ts + dur <= $end_ts
    -- Where wakers were not recorded, every wait looks like a timer's.
    AND EXISTS (SELECT 1 FROM thread_state WHERE waker_utid IS NOT NULL)
  GROUP BY utid
)
SELECT
  utid, thread, ts, dur, dur / 1e6 AS span_ms, wakeups, round(1e9 * wakeups / dur) AS per_second,
  dur >= 2e9 AND 1e9 * wakeups / dur >= $per_second AS is_finding
FROM timed
ORDER BY is_finding DESC, wakeups DESC, utid
LIMIT 10;

/* table device
[columns]
reason = ["text", "The interrupt or abort that ended a suspend."]
wakeups = ["int", "How often."]
*/
SELECT substr(s.name, instr(s.name, ' ') + 1) AS reason, count(*) AS wakeups
FROM track k CROSS JOIN slice s ON s.track_id = k.id
WHERE k.name = 'wakeup_reason' AND s.ts BETWEEN $start_ts AND $end_ts
GROUP BY 1
ORDER BY wakeups DESC, reason
LIMIT 20;
