/* skill
title = "What the trace holds"
description = "Each kind of data in the trace, of all processes, and how much of it there is."
*/

/* table data
[columns]
what = ["text", "The kind of data."]
count = ["int", "Its rows."]
*/
WITH dump AS (SELECT EXISTS (SELECT 1 FROM perf_counter_track WHERE name = 'thread-dump') AS is_dump),
apart AS MATERIALIZED (
  SELECT total(k.type = 'gpu_counter') AS gpu, count(*) AS n
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.type IN ('gpu_counter', 'perf_cpu_counter')
),
-- Ids count from 0, and the last one is far cheaper than a count.
kinds (what, count) AS (
  SELECT 'slices', (SELECT id + 1 FROM slice ORDER BY id DESC LIMIT 1) FROM dump WHERE NOT is_dump
  UNION ALL SELECT 'scheduling intervals', (SELECT id + 1 FROM sched ORDER BY id DESC LIMIT 1)
  UNION ALL SELECT iif(is_dump, 'dumped threads', 'samples with a stack'), (SELECT count(callsite_id) FROM perf_sample) FROM dump
  UNION ALL SELECT 'heap profile rows', count(*) FROM heap_profile_allocation
  UNION ALL SELECT 'Java objects', (SELECT id + 1 FROM heap_graph_object ORDER BY id DESC LIMIT 1)
  UNION ALL SELECT 'log lines', count(*) FROM android_logs
  UNION ALL SELECT 'GPU counter values', gpu FROM apart
  UNION ALL SELECT 'counter values', (SELECT id + 1 FROM counter ORDER BY id DESC LIMIT 1) - n FROM apart
)
SELECT iif(count = 1, replace(rtrim(what, 's'), 's with', ' with'), what) AS what, count
FROM kinds
WHERE count > 0;
