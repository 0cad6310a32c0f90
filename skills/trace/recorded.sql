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
counters AS (
  SELECT
    CASE
      WHEN k.type = 'gpu_counter' THEN 'GPU counter values'
      WHEN k.type GLOB 'process_memory*' OR k.type IN ('meminfo', 'vmstat', 'oom_score_adj') THEN 'memory counter values'
      WHEN k.type IN ('power_rails', 'battery_counter') THEN 'power readings'
      ELSE 'other counter values'
    END AS what,
    n
  FROM (SELECT track_id, count(*) AS n FROM counter GROUP BY track_id)
  CROSS JOIN counter_track k ON k.id = track_id
  WHERE k.type NOT GLOB 'perf_*'
),
kinds (what, count) AS (
  SELECT 'slices', (SELECT count(*) FROM slice) FROM dump WHERE NOT is_dump
  UNION ALL SELECT 'scheduling intervals', count(*) FROM sched
  UNION ALL SELECT iif(is_dump, 'dumped threads', 'samples with a stack'), (SELECT count(callsite_id) FROM perf_sample) FROM dump
  UNION ALL SELECT 'heap profile rows', count(*) FROM heap_profile_allocation
  UNION ALL SELECT 'Java objects', count(*) FROM heap_graph_object
  UNION ALL SELECT 'log lines', count(*) FROM android_logs
  UNION ALL SELECT what, sum(n) FROM counters GROUP BY what
)
SELECT what, count FROM kinds WHERE count > 0;
