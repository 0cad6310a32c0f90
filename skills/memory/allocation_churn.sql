/* skill
title = "Allocation churn"
description = """Code that allocates fast, from a heap profile: Java objects, which the collector \
must then clear, and native memory that is freed again."""
scene = "memory"
needs = ["allocations"]

[parameters.mib_per_second]
type = "float"
default = 1.0
description = "Java allocation at this rate is a finding. Native memory, or code that is not the app's, takes four times that."
source = "Our choice: with ART's default `heapmaxfree` of 8 MiB, that alone is a collection every 8 s."
*/

/* table churn
[columns]
function = ["text", "The app's deepest function; on a stack with none, a library's or the platform's."]
heap = ["text", "Which heap."]
churn_bytes = ["bytes", "Java objects allocated, or native memory allocated and freed."]
per_second_bytes = ["bytes", "The same for each second of the recording."]
share_percent = ["percent", "Its share of that heap's churn."]
stacks = ["text", "The heaviest stacks."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "stack"
name = "function"
stacks = "stacks"
unit = "bytes"

[claim]
when = "is_finding"
cost = "per_second_bytes"
kind = "allocation"
text = """`{function}` went through {churn_bytes} of {heap}, {per_second_bytes} a second: \
{share_percent} of the app's."""
suggestion = "Reuse objects and buffers here, or allocate them once outside the loop."
limit = 3
*/
WITH by_stack AS (
  SELECT blamed, origin, is_java, callsite_id, sum(max(iif(is_java, size, -size), 0)) AS size
  FROM app_allocations
  GROUP BY callsite_id, is_java
),
ranked AS (
  SELECT
    *, row_number() OVER (PARTITION BY blamed, is_java ORDER BY size DESC, callsite_id) AS rank,
    sum(size) OVER (PARTITION BY is_java) AS heap_size
  FROM by_stack
  WHERE size > 0
),
-- A profile with one dump has no events before it.
recording AS (
  SELECT max(1, ($end_ts - iif($is_narrowed, $start_ts, min($start_ts, coalesce(
    (SELECT int_value FROM metadata WHERE name = 'tracing_started_ns'), $start_ts
  )))) / 1e9) AS seconds
)
SELECT
  blamed AS function, iif(is_java, 'Java objects', 'short-lived native memory') AS heap,
  sum(size) AS churn_bytes, sum(size) / seconds AS per_second_bytes,
  100.0 * sum(size) / heap_size AS share_percent,
  group_concat(callsite_id || ':' || size) FILTER (WHERE rank <= 40) AS stacks,
  sum(size) / seconds >= iif(is_java, 1, 4) * iif(max(origin) = 3, 1, 4) * $mib_per_second * (1 << 20)
    AND sum(size) >= 0.05 * heap_size AS is_finding
FROM ranked, recording
GROUP BY blamed, is_java
ORDER BY is_finding DESC, churn_bytes DESC, function
LIMIT 20;
