/* skill
title = "Input latency"
description = """From a touch or key until the main thread had handled it, and what kept the \
slowest events waiting."""
scene = "anr"
needs = ["sections"]

[parameters.slow_ms]
type = "float"
default = 100.0
description = "An event that took this long is listed."
source = "The delay at which a response stops feeling immediate (Nielsen, 1993)."
*/

/* table latency
[columns]
events = ["int", "The input events."]
median_ms = ["ms", "The median event, with its wait where the trace gives the event's time."]
worst_input_ms = ["ms", "The slowest."]

[figures]
worst_input_ms = "Slowest input"
*/
SELECT
  count(*) AS events, percentile(coalesce(delay, 0) + dur, 50) / 1e6 AS median_ms,
  max(coalesce(delay, 0) + dur) / 1e6 AS worst_input_ms
FROM app_inputs
HAVING count(*) > 0;

/* table slowest
[columns]
ts = ["ns", "When it was delivered."]
waiting_ms = ["ms", "How long it had waited by then."]
handling_ms = ["ms", "How long the app took over it."]
section = ["text", "What the main thread mostly did in that time."]
*/
WITH slow AS MATERIALIZED (
  SELECT *, ts - coalesce(delay, 0) AS event_ts FROM app_inputs
  WHERE coalesce(delay, 0) + dur >= $slow_ms * 1e6
  ORDER BY coalesce(delay, 0) + dur DESC LIMIT 10
)
SELECT
  ts, delay / 1e6 AS waiting_ms, dur / 1e6 AS handling_ms,
  (
    SELECT section FROM app_main_moments m
    WHERE m.ts < i.ts + i.dur AND m.ts + m.dur > i.event_ts
    GROUP BY section ORDER BY sum(m.dur) DESC
  ) AS section
FROM slow i;
