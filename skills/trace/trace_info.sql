/* skill
title = "The recording"
description = "When, where and how the trace was recorded, and what it lost."
*/

/* table recording
[columns]
start_ts = ["ns", "The first timestamp."]
end_ts = ["ns", "The last timestamp."]
device = ["text", "The device's build fingerprint."]
config = ["text", "The recording's config."]
has_events = ["bool", "Whether the trace holds any data at all."]
*/
SELECT
  trace_start() AS start_ts,
  trace_end() AS end_ts,
  (SELECT str_value FROM metadata WHERE name = 'android_build_fingerprint') AS device,
  (SELECT str_value FROM metadata WHERE name = 'trace_config_pbtxt') AS config,
  EXISTS (SELECT 1 FROM slice) OR EXISTS (SELECT 1 FROM thread_state)
    OR EXISTS (SELECT 1 FROM counter) OR EXISTS (SELECT 1 FROM stack_profile_callsite)
    OR EXISTS (SELECT 1 FROM heap_graph_object) OR EXISTS (SELECT 1 FROM process WHERE pid != 0)
    AS has_events;

/* table losses
[columns]
name = ["text", "The trace processor's name for the loss."]
count = ["int", "How often it happened."]
what = ["text", "What was lost, and how that limits a result."]
*/
WITH known (pattern, what) AS (VALUES
  ('perf_*samples*', 'CPU samples were lost, so a function''s share may be off'),
  ('perf_cpu_lost_records', 'CPU samples were lost, so a function''s share may be off'),
  ('ftrace_cpu_overrun_delta', 'kernel events were overwritten, so sections and thread states have gaps'),
  ('ftrace_cpu_has_data_loss', 'CPUs lost kernel events, so sections and thread states have gaps'),
  ('traced_buf_*', 'trace buffer chunks or packets were lost, so some time is not covered'),
  ('heapprofd_*', 'heap profiler buffers overran or failed, so allocations are undercounted'),
  ('heap_graph_*', 'heap dump packets were lost, so sizes are undercounted')
)
SELECT name, sum(value) AS count, coalesce(what, 'events were lost (' || name || ')') AS what
FROM stats
LEFT JOIN known ON name GLOB pattern
WHERE value > 0 AND (
  severity = 'data_loss'
  OR name IN ('ftrace_cpu_overrun_delta', 'traced_buf_chunks_overwritten', 'traced_buf_chunks_discarded',
              'heapprofd_buffer_overran', 'heap_graph_missing_packet')
)
GROUP BY name
ORDER BY count DESC;

/* table strays
[columns]
thread = ["text", "The busiest of the threads whose process is not known, if those did most of the work."]
cpu_ms = ["ms", "How long they all ran."]
*/
-- atrace looks a thread's process up only at the end, when the thread may be gone.
WITH ran AS MATERIALIZED (
  SELECT utid, sum(dur) AS ns FROM sched
  WHERE NOT EXISTS (SELECT 1 FROM metadata WHERE name = 'trace_config_pbtxt') AND utid != 0 AND dur > 0
  GROUP BY +utid
),
stray AS MATERIALIZED (SELECT name, ns FROM ran JOIN thread USING (utid) WHERE upid IS NULL)
SELECT (SELECT name FROM stray ORDER BY ns DESC LIMIT 1) AS thread, sum(ns) / 1e6 AS cpu_ms
FROM stray
HAVING sum(ns) > max(1e9, (SELECT sum(ns) FROM ran) / 2);
