/* skill
title = "Hot functions"
description = "The functions with most CPU samples, self and total, and the threads that they ran on."
scene = "cpu"
needs = ["samples"]
*/

/* table total
[columns]
samples = ["int", "The app's samples that have a stack."]
cpu_ms = ["ms", "The samples times the sampling interval."]
interval_ms = ["ms", "The sampling interval."]

[figures]
samples = "CPU samples"
cpu_ms = "Sampled CPU time"
*/
SELECT n AS samples, n * interval_ms AS cpu_ms, interval_ms
FROM (SELECT count(*) AS n FROM app_samples), app_sampling;

/* table functions
[columns]
function = ["text", "One of the app's hottest functions, or of the hottest of all."]
is_app = ["bool", "Whether it is neither the platform's nor a known library's."]
self_samples = ["int", "Samples in its own code, and in the runtime and kernel on its behalf."]
total_samples = ["int", "Samples with it anywhere on the stack. Recursion counts once."]
total_percent = ["percent", "That as a share of the app's samples."]
*/
WITH RECURSIVE sampled AS MATERIALIZED (
  SELECT s.*, n FROM (SELECT callsite_id, count(*) AS n FROM app_samples GROUP BY callsite_id)
  JOIN app_stacks s USING (callsite_id)
),
-- Each gets a bit, so that one walk down the call tree tells which of them a stack holds.
hottest AS MATERIALIZED (
  SELECT function, 1 << row_number() OVER (ORDER BY function) AS bit
  FROM (
    SELECT * FROM (SELECT leaf AS function FROM sampled GROUP BY 1 ORDER BY sum(n) DESC, 1 LIMIT 20)
    UNION
    SELECT * FROM (SELECT blamed FROM sampled WHERE origin = 3 GROUP BY 1 ORDER BY sum(n) DESC, 1 LIMIT 20)
  )
),
walk (callsite_id, bits) AS (
  SELECT id, coalesce(bit, 0) FROM app_call_tree LEFT JOIN hottest USING (function)
  WHERE parent_id IS NULL
  UNION ALL
  SELECT c.id, bits | coalesce(bit, 0)
  FROM walk w CROSS JOIN app_call_tree c ON c.parent_id = w.callsite_id LEFT JOIN hottest USING (function)
),
mixes AS MATERIALIZED (
  SELECT bits, leaf, sum(n) AS n FROM walk JOIN sampled USING (callsite_id) GROUP BY bits, leaf
)
SELECT
  function, function IN (SELECT blamed FROM sampled WHERE origin = 3) AS is_app,
  total(n) FILTER (WHERE leaf = function) AS self_samples, sum(n) AS total_samples,
  100.0 * sum(n) / (SELECT count(*) FROM app_samples) AS total_percent
FROM hottest JOIN mixes ON bits & bit OR leaf = function
GROUP BY function
ORDER BY total_samples DESC, function;

/* table threads
[columns]
thread = ["text", "The thread."]
tid = ["int", "Its id."]
samples = ["int", "Its samples."]
*/
SELECT t.name AS thread, t.tid, count(*) AS samples
FROM app_samples JOIN app_threads t USING (utid)
GROUP BY utid
ORDER BY samples DESC, t.tid
LIMIT 20;
