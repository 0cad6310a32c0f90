/* skill
title = "Wakelocks"
description = "The app's wakelocks by tag. The tag is what the source is searched for."
scene = "power"
needs = ["wakelocks"]

[parameters.held_ms]
type = "float"
default = 60000.0
description = "Held this long in all is a finding. So is a thirtieth of it, if that is half of the recording or it was never released."
source = "The minute after which Android's battery statistics call a wakelock long."
*/

/* table tags
[columns]
tag = ["text", "The wakelock's tag."]
is_app_label = ["bool", "Whether the app chose it, and not the platform on its behalf."]
ts = ["ns", "When it was acquired for longest."]
dur = ["ns", "For how long."]
count = ["int", "How often it was acquired."]
held_ms = ["ms", "The time for which it was held."]
share_percent = ["percent", "That as a share of the recording."]
state = ["text", "Set if it was never released."]
is_finding = ["bool", "Whether it passes a threshold."]

[anchor]
type = "slices"
name = "tag"
is_app_label = "is_app_label"
ts = "ts"
dur = "dur"
count = "count"

[claim]
when = "is_finding"
cost = "held_ms"
cost_kind = "power"
kind = "wakelock"
text = """The wakelock `{tag}` kept the device awake for {held_ms}, {share_percent} of the \
recording.[ It was {state} when the recording stopped.]"""
suggestion = "Release it in a `finally`, give `acquire` a timeout, or leave the work to WorkManager."
limit = 4
*/
WITH tags AS (
  SELECT tag, ts, max(dur) AS dur, count(*) AS count, sum(dur) / 1e6 AS held_ms, sum(is_open) AS open
  FROM app_wakelocks
  GROUP BY tag
)
SELECT
  tag, tag NOT GLOB '[*]*' AS is_app_label, ts, dur, count, held_ms,
  min(100, 1e8 * held_ms / max(1, $end_ts - $start_ts)) AS share_percent,
  iif(open, 'still held', NULL) AS state,
  -- A job's wakelock is the job's time, which the jobs skill claims.
  (tag NOT GLOB '[*]job[*]*' OR NOT EXISTS (SELECT 1 FROM app_jobs))
    AND (held_ms >= $held_ms OR held_ms >= $held_ms / 30 AND (open OR 2e6 * held_ms >= $end_ts - $start_ts))
    AS is_finding
FROM tags
ORDER BY is_finding DESC, held_ms DESC, tag
LIMIT 20;

/* table total
[columns]
wakelock_ms = ["ms", "The time held, summed over tags."]

[figures]
wakelock_ms = "Wakelocks held"
*/
SELECT sum(dur) / 1e6 AS wakelock_ms FROM app_wakelocks;
