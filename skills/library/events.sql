-- The ANRs that the system reported for the app: in its own counters, or else in the event log.
CREATE OR REPLACE PERFETTO TABLE app_anrs AS
-- The counters are named `ErrorId:PROCESS PID#ID` and `Subject(for ErrorId ID):REASON`.
WITH tracks AS MATERIALIZED (
  SELECT id, name FROM track WHERE name GLOB 'ErrorId:*#*' OR name GLOB 'Subject(for ErrorId *'
),
counted AS MATERIALIZED (
  SELECT
    (SELECT min(ts) FROM counter WHERE track_id = e.id) AS ts,
    coalesce(
      (
        SELECT substr(name, instr(name, '):') + 2) FROM tracks
        WHERE instr(name, 'Subject(for ErrorId ' || str_split(e.name, '#', 1) || ')')
      ),
      'no reason recorded'
    ) AS reason
  FROM tracks e
  WHERE str_split(e.name, '#', 0) IN (
    SELECT 'ErrorId:' || $process UNION ALL SELECT 'ErrorId:' || $process || ' ' || pid FROM app_processes
  )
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
  UNION ALL
  -- Chromium traces each event itself, from the touch to the frame that shows its effect.
  SELECT s.ts, s.dur, NULL
  FROM process_track k CROSS JOIN slice s ON s.track_id = k.id AND s.name = 'EventLatency'
  WHERE k.upid = $upid AND s.dur > 0 AND s.ts BETWEEN $start_ts AND $end_ts
)
SELECT ts, dur, iif(delay BETWEEN 0 AND ts - trace_start(), delay, NULL) AS delay FROM events ORDER BY ts;
