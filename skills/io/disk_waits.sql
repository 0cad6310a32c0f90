/* skill
title = "Disk waits"
description = "The main thread's uninterruptible sleep, by section and by the kernel function that held it."
scene = "io"
needs = ["sched"]
*/

/* table waits
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
function = ["text", "The kernel function, if `sched_blocked_reason` was recorded with symbols."]
meaning = ["text", "What that function is usually waiting for."]
count = ["int", "The waits."]
total_ms = ["ms", "Their sum."]
worst_ms = ["ms", "The longest."]
*/
WITH known (pattern, meaning) AS (
  VALUES
    ('*sync*', 'a flush to storage'), ('*writeback*', 'a flush to storage'), ('*jbd2*', 'a flush to storage'),
    ('*filemap*', 'a page of a file'), ('*lock_page*', 'a page of a file'), ('*page_bit*', 'a page of a file'),
    ('*folio*', 'a page of a file'), ('*swap*', 'memory that was swapped out'), ('*shrink*', 'free memory'),
    ('*rwsem*', 'a kernel lock'), ('*mmap*lock*', 'a kernel lock'), ('*mutex*', 'a kernel lock')
)
SELECT
  section, blocked_function AS function,
  (SELECT meaning FROM known WHERE blocked_function GLOB pattern) AS meaning,
  count(*) AS count, sum(dur) / 1e6 AS total_ms, max(dur) / 1e6 AS worst_ms
FROM app_main_moments
WHERE activity = 'io'
GROUP BY 1, 2
ORDER BY total_ms DESC
LIMIT 20;
