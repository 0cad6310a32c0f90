-- Processes that were killed to free memory, in each of the ways that lmkd and the kernel say so.
CREATE OR REPLACE PERFETTO TABLE app_kills AS
SELECT min(ts) AS ts, pid
FROM (
  SELECT s.ts, iif(s.name GLOB 'lmk,*', CAST(str_split(s.name, ',', 1) AS INT), p.pid) AS pid
  FROM process p
  CROSS JOIN process_track k ON k.upid = p.upid AND k.name IN ('lowmemorykiller', 'mem.lmk', 'mem.oom_kill')
  CROSS JOIN slice s ON s.track_id = k.id
  UNION ALL
  SELECT s.ts, CAST(str_split(s.name, ',', 1) AS INT)
  FROM thread t
  CROSS JOIN thread_track k ON k.utid = t.utid
  CROSS JOIN slice s ON s.track_id = k.id AND s.name GLOB 'lmk,*'
  WHERE t.name = 'lmkd'
  UNION ALL
  SELECT c.ts, CAST(c.value AS INT)
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.name = 'kill_one_process' AND c.value > 0
)
WHERE ts BETWEEN $start_ts AND $end_ts
GROUP BY pid;
