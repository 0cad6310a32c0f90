-- Processes that were killed to free memory, in each of the ways that lmkd and the kernel say so.
CREATE OR REPLACE PERFETTO TABLE app_kills AS
SELECT min(ts) AS ts, pid
FROM (
  -- lmkd's `lmk,<pid>,<reason>,<score>`, as a section or an instant.
  SELECT ts, CAST(str_split(name, ',', 1) AS INT) AS pid FROM slice WHERE name GLOB 'lmk,[0-9]*'
  UNION ALL
  -- An older lmkd's `kill_one_process`, which the trace processor puts on a track of the victim.
  SELECT s.ts, p.pid
  FROM process_track k CROSS JOIN slice s ON s.track_id = k.id CROSS JOIN process p USING (upid)
  WHERE k.type = 'android_lmk'
  UNION ALL
  -- The kernel's own killer marks one of the victim's threads.
  SELECT s.ts, coalesce(p.pid, t.tid)
  FROM slice s CROSS JOIN thread_track k ON k.id = s.track_id CROSS JOIN thread t USING (utid)
  LEFT JOIN process p USING (upid)
  WHERE s.name = 'mem.oom_kill'
)
WHERE ts BETWEEN $start_ts AND $end_ts
GROUP BY pid;
