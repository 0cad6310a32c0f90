INCLUDE PERFETTO MODULE android.anrs;

-- The ANRs that the system reported for the app: in its own counters, or else in the event log.
CREATE OR REPLACE PERFETTO TABLE app_anrs AS
WITH counted AS MATERIALIZED (
  SELECT ts, coalesce(subject, 'no reason recorded') AS reason FROM android_anrs
  WHERE upid = $upid OR upid IS NULL AND process_name = $process
)
SELECT *
FROM (
  SELECT * FROM counted
  UNION ALL
  SELECT ts, msg FROM android_logs
  WHERE tag = 'am_anr' AND instr(msg, $process) AND NOT EXISTS (SELECT 1 FROM counted)
)
WHERE ts BETWEEN $start_ts AND $end_ts
ORDER BY ts;

-- The input events that the main thread handled.
--   delay  from the touch or key to its delivery, where the slice's name gives the event's time
CREATE OR REPLACE PERFETTO TABLE app_inputs AS
WITH events AS (
  SELECT
    ts, dur,
    -- The event's time is on the clock that stops while the device is suspended.
    iif(EXISTS (SELECT 1 FROM clock_snapshot WHERE clock_name = 'MONOTONIC'), to_monotonic(ts), ts)
      - CAST(str_split(name, 'eventTimeNano=', 1) AS INT) AS delay
  FROM app_marks
  WHERE step = 'input' AND ts BETWEEN $start_ts AND $end_ts
)
SELECT ts, dur, iif(delay BETWEEN 0 AND ts - trace_start(), delay, NULL) AS delay FROM events ORDER BY ts;
