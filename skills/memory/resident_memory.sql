/* skill
title = "Resident memory"
description = "The peak of the app's resident memory; with no app, that of the largest processes."
scene = "memory"
needs = ["memory_counters"]
*/

/* table peaks
[columns]
process = ["text", "The process."]
peak_rss_bytes = ["bytes", "Its highest resident set size in the recording."]
title = ["text", "The figure's title."]

[figures]
peak_rss_bytes = "{title}"
*/
WITH parts AS (
  -- The kernel reports the three parts as they change; polling reports their sum as well.
  SELECT k.upid, k.name, c.ts, c.value,
    c.value - coalesce(lag(c.value) OVER (PARTITION BY k.upid, k.name ORDER BY c.ts), 0) AS step
  FROM process_counter_track k
  CROSS JOIN counter c ON c.track_id = k.id
  WHERE (k.upid = $upid OR $process IS NULL) AND c.ts <= $end_ts
    AND k.name IN ('mem.rss', 'mem.rss.anon', 'mem.rss.file', 'mem.rss.shmem')
),
sums AS (
  SELECT upid, ts, sum(step) OVER (PARTITION BY upid, name = 'mem.rss' ORDER BY ts) AS rss FROM parts
)
SELECT
  coalesce($process, p.name, 'pid ' || p.pid) AS process, max(rss) AS peak_rss_bytes,
  iif($process IS NULL, 'Largest RSS, of ' || coalesce(p.name, p.pid), 'Peak RSS') AS title
FROM sums JOIN process p USING (upid)
WHERE ts >= $start_ts
GROUP BY upid
ORDER BY peak_rss_bytes DESC, process
LIMIT 10;
