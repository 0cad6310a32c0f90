-- What any thread was doing, as one of the activities of domain/anchor.py. Filter it by `utid`.
CREATE OR REPLACE PERFETTO VIEW app_states AS
SELECT
  s.id, s.utid, s.ts,
  iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur,
  CASE
    WHEN s.state = 'Running' THEN 'cpu'
    -- A thread does not stay runnable to the end of a trace: its events were lost.
    WHEN s.state IN ('R', 'R+') THEN iif(s.dur < 0, 'unknown', 'runnable')
    WHEN s.state GLOB 'D*' THEN 'io'
    WHEN s.state != 'S' THEN 'unknown'
    -- A timer's interrupt is credited to whichever thread it interrupted, most often the idle one.
    WHEN waker.utid IS NULL THEN 'sleep'
    WHEN waker.upid IS NOT t.upid AND waker.name GLOB '*[Bb]inder:*' THEN 'binder'
    ELSE 'wait'
  END AS activity,
  waker.utid AS waker_utid,
  s.blocked_function
FROM thread_state s
CROSS JOIN thread t ON t.utid = s.utid
LEFT JOIN thread_state woken
  ON s.state = 'S' AND s.dur > 0 AND woken.ts = s.ts + s.dur AND +woken.utid = s.utid
  AND woken.state = 'R'
LEFT JOIN thread waker
  ON waker.utid = woken.waker_utid AND waker.tid != 0 AND woken.irq_context IS NOT 1
-- A state can be left open at the start of a trace too. Only a thread's last one lasts to the end.
WHERE s.dur > 0 OR s.dur < 0 AND NOT EXISTS (
  SELECT 1 FROM thread_state later WHERE later.utid = s.utid AND later.ts > s.ts
);
