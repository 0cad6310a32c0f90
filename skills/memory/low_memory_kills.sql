/* skill
title = "Low-memory kills"
description = "Processes that the system killed to free memory. Only the app's own death is a finding."
scene = "memory"
needs = ["kills"]
*/

/* table kills
[columns]
process = ["text", "The process that was killed."]
ts = ["ns", "When."]
rss_bytes = ["bytes", "Its last resident set size, if that was recorded."]
oom_score = ["int", "Its last OOM score: up to 200 the user could notice it, from 900 it was cached."]
kills = ["int", "All kills in the recording."]
lost_ms = ["ms", "What a kill is taken to cost the user: a cold start that Android vitals calls slow."]
is_finding = ["bool", "Whether it is the app, and was not merely cached."]

[anchor]
type = "fact"
name = "process"
ts = "ts"

[claim]
when = "is_finding"
cost = "lost_ms"
kind = "low_memory_kill"
text = """The system killed `{process}` to free memory[, when it held {rss_bytes}][, at an OOM score \
of {oom_score}]. Its cost is nominal: that of a slow cold start."""
suggestion = "Use less memory, and release caches in onTrimMemory."

[figures]
kills = "Low-memory kills"
*/
WITH victims AS (
  SELECT
    v.ts, v.pid,
    (SELECT max(upid) FROM process p WHERE p.pid = v.pid AND coalesce(p.start_ts, 0) <= v.ts) AS upid
  FROM app_kills v
),
last_values AS MATERIALIZED (
  SELECT v.upid, k.name, c.value, max(c.ts)
  FROM victims v
  CROSS JOIN process_counter_track k ON k.upid = v.upid AND k.name IN ('mem.rss', 'oom_score_adj')
  CROSS JOIN counter c ON c.track_id = k.id AND c.ts <= v.ts
  GROUP BY v.upid, k.name
)
SELECT
  coalesce(p.name, 'pid ' || v.pid) AS process, v.ts, rss.value AS rss_bytes, score.value AS oom_score,
  count(*) OVER () AS kills, 5000 AS lost_ms,
  coalesce(v.upid = $upid OR p.name = $process, FALSE) AND coalesce(score.value, 0) < 900 AS is_finding
FROM victims v
LEFT JOIN process p USING (upid)
LEFT JOIN last_values rss ON rss.upid = v.upid AND rss.name = 'mem.rss'
LEFT JOIN last_values score ON score.upid = v.upid AND score.name = 'oom_score_adj'
ORDER BY is_finding DESC, v.ts
LIMIT 50;
