-- The thread that holds up a thread of any process at one moment, as its slices tell: the owner of
-- the lock, or the server of the binder call. A wait that never ended has no waker to ask.
CREATE OR REPLACE PERFETTO FUNCTION app_holder(waiter LONG, moment LONG)
RETURNS LONG AS
SELECT
  CASE
    WHEN s.name = 'binder transaction' THEN (
      SELECT t.utid FROM thread t
      WHERE t.tid = extract_arg(s.arg_set_id, 'destination thread') AND coalesce(t.end_ts, $moment) >= $moment
    )
    ELSE (
      SELECT t.utid FROM thread t
      WHERE t.upid = (SELECT upid FROM thread WHERE utid = $waiter)
        AND t.tid = CAST(str_split(s.name, iif(s.name GLOB 'Lock*', 'owner tid: ', ' ('), 1) AS INT)
    )
  END
FROM thread_track k
CROSS JOIN slice s ON s.track_id = k.id AND s.ts <= $moment
WHERE k.utid = $waiter AND (s.dur < 0 OR s.ts + s.dur > $moment)
  AND (
    s.name = 'binder transaction' OR s.name GLOB 'monitor contention with owner*'
    OR s.name GLOB 'Lock contention on a monitor lock*'
  )
ORDER BY s.depth DESC
LIMIT 1;
