/* skill
title = "Jobs"
description = "The app's scheduled jobs by service. The device stays awake while one runs."
scene = "power"
needs = ["jobs"]

[parameters.total_ms]
type = "float"
default = 10000.0
description = "Running this long in all, and for a tenth of the recording, is a finding."
source = "Our choice: a restricted app has ten minutes a day, which is under 1% of the time."

[parameters.runs]
type = "int"
default = 5
description = "So are this many runs, at more than one a minute."
source = "Our choice: JobScheduler's shortest period is 15 minutes, so these reschedule themselves."
*/

/* table services
[columns]
name = ["text", "The service, marked as a job's."]
service = ["text", "The JobService."]
ts = ["ns", "The start of its longest run."]
dur = ["ns", "That run's duration."]
runs = ["int", "Its runs."]
total_ms = ["ms", "Their sum."]
worst_ms = ["ms", "The longest."]
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "slices"
name = "name"
ts = "ts"
dur = "dur"
count = "runs"

[claim]
when = "is_finding"
cost = "total_ms"
cost_kind = "power"
kind = "job"
text = "Jobs of `{service}` kept the device awake for {total_ms} in {runs} run(s), the longest {worst_ms}."
suggestion = "Call jobFinished as soon as the work is done, batch the work, and add constraints."
limit = 3
*/
SELECT
  'job:' || service AS name, service, ts, dur, count(*) AS runs, sum(dur) / 1e6 AS total_ms,
  max(dur) / 1e6 AS worst_ms,
  sum(dur) >= max($total_ms * 1e6, 0.1 * ($end_ts - $start_ts))
    OR count(*) >= max($runs, ($end_ts - $start_ts) / 60e9) AS is_finding
FROM app_jobs
GROUP BY service
ORDER BY is_finding DESC, total_ms DESC, service
LIMIT 20;
