/* skill
title = "Lock owners"
description = "Monitor contention by the method that held the lock and the method that waited for it."
scene = "io"
needs = ["sections"]
*/

/* table locks
[columns]
owner = ["text", "The method that held the lock."]
blocked = ["text", "The method that waited."]
count = ["int", "The waits."]
threads = ["int", "The threads that waited."]
total_ms = ["ms", "Their time, summed over threads."]
main_thread_ms = ["ms", "Of that, the main thread's."]
worst_ms = ["ms", "The longest wait."]
*/
SELECT
  str_split(str_split(c.name, ') at ', 1), ' waiters=', 0) AS owner, str_split(c.name, 'blocking from ', 1) AS blocked,
  count(*) AS count, count(DISTINCT utid) AS threads, sum(dur) / 1e6 AS total_ms,
  sum(dur * t.is_main) / 1e6 AS main_thread_ms, max(dur) / 1e6 AS worst_ms
FROM app_tree c CROSS JOIN app_threads t USING (utid)
WHERE c.name GLOB 'monitor contention with owner*'
GROUP BY 1, 2
ORDER BY main_thread_ms DESC, total_ms DESC
LIMIT 20;
