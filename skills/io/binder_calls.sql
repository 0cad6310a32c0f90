/* skill
title = "Binder calls"
description = "The app's synchronous binder calls by method, with the time that the server spent on them."
scene = "io"
needs = ["sections"]
*/

/* table calls
[columns]
method = ["text", "The AIDL slice, if the `aidl` category was recorded."]
server = ["text", "The process that answered."]
on_main = ["bool", "Whether the main thread called."]
count = ["int", "The calls."]
total_ms = ["ms", "The caller's time in them."]
median_ms = ["ms", "The median call."]
worst_ms = ["ms", "The slowest."]
server_ms = ["ms", "Of the total, the server's own time. The rest is spent waiting for its threads."]
*/
SELECT
  method, server, t.is_main AS on_main, count(*) AS count, sum(dur) / 1e6 AS total_ms,
  percentile(dur, 50) / 1e6 AS median_ms, max(dur) / 1e6 AS worst_ms, sum(max(server_dur, 0)) / 1e6 AS server_ms
FROM app_binder_calls CROSS JOIN app_threads t USING (utid)
GROUP BY 1, 2, 3
ORDER BY on_main DESC, total_ms DESC
LIMIT 20;
