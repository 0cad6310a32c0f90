/* skill
title = "Native memory that was not freed"
description = "What a heap profile shows allocated and not freed, by the app's deepest function."
scene = "memory"
needs = ["allocations"]

[parameters.unfreed_mib]
type = "float"
default = 1.0
description = "This much is a finding. With none of the app's code on the stack, it takes 16 times that."
source = "Our choice: 256 times heapprofd's default sampling interval, so that it is no accident of sampling."
*/

/* table unfreed
[columns]
function = ["text", "The app's deepest function; on a stack with none, a library's or the platform's."]
unfreed_bytes = ["bytes", "Allocated during the recording, and not freed by its end."]
allocations = ["int", "The sampled allocations that this is made of."]
allocated_bytes = ["bytes", "All that it allocated."]
dumps = ["int", "How often the profile was written out."]
rising_dumps = ["int", "In how many of those it had grown."]
kind = ["text", "`native_leak` if it kept growing, else `native_memory`."]
trend = ["text", "The same in words."]
stacks = ["text", "The heaviest stacks."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "stack"
name = "function"
stacks = "stacks"
unit = "bytes"

[claim]
when = "is_finding"
cost = "unfreed_bytes"
kind = "{kind}"
text = """`{function}` allocated {unfreed_bytes} of native memory that was never freed during the \
recording. {trend}"""
suggestion = "Free it when its owner is done, or bound what is kept."
limit = 5
*/
WITH sums AS MATERIALIZED (
  SELECT blamed, origin, callsite_id, sum(size) AS size, sum(count) AS count, sum(max(size, 0)) AS allocated
  FROM app_allocations WHERE is_java = 0
  GROUP BY callsite_id
),
largest AS MATERIALIZED (
  SELECT blamed FROM sums GROUP BY blamed
  ORDER BY sum(size) >= iif(max(origin) = 3, 1, 16) * $unfreed_mib * (1 << 20) DESC, sum(size) DESC, blamed
  LIMIT 20
),
by_stack AS (
  SELECT *, row_number() OVER (PARTITION BY blamed ORDER BY size DESC, callsite_id) AS rank
  FROM sums WHERE blamed IN largest
),
rises AS (
  SELECT blamed, sum(size > 0) AS rising_dumps, (SELECT count(DISTINCT ts) FROM app_allocations WHERE is_java = 0) AS dumps
  FROM (SELECT blamed, sum(size) AS size FROM app_allocations WHERE is_java = 0 AND blamed IN largest GROUP BY blamed, ts)
  GROUP BY blamed
)
SELECT
  blamed AS function, sum(size) AS unfreed_bytes, sum(count) AS allocations,
  sum(allocated) AS allocated_bytes, dumps, rising_dumps,
  iif(rising_dumps >= max(3, dumps / 2.0), 'native_leak', 'native_memory') AS kind,
  CASE
    WHEN dumps < 3 THEN 'The profile has too few dumps to tell a leak from memory in use.'
    WHEN rising_dumps >= max(3, dumps / 2.0) THEN 'It kept growing from dump to dump.'
    ELSE 'It did not keep growing, so it may be in use.'
  END AS trend,
  group_concat(callsite_id || ':' || size) FILTER (WHERE rank <= 40 AND size > 0) AS stacks,
  sum(size) >= iif(max(origin) = 3, 1, 16) * $unfreed_mib * (1 << 20) AS is_finding
FROM by_stack JOIN rises USING (blamed)
GROUP BY blamed
HAVING unfreed_bytes > 0
ORDER BY is_finding DESC, unfreed_bytes DESC, function
LIMIT 20;

/* table total
[columns]
unfreed_bytes = ["bytes", "All native memory that was allocated and not freed."]

[figures]
unfreed_bytes = "Native memory not freed"
*/
SELECT sum(size) AS unfreed_bytes FROM app_allocations WHERE NOT is_java;
