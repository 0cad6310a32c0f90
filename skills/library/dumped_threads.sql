-- The app's threads in a thread dump, which inputs/thread_dump.py has made a trace of.
--   activity     one of those in domain/anchor.py, or 'idle' for a looper with no message
--   owner_frame  the frame in which the lock's holder took it, counted from the innermost
CREATE OR REPLACE PERFETTO TABLE app_dumped_threads AS
WITH RECURSIVE dumped AS MATERIALIZED (
  SELECT
    t.utid, t.tid, t.name AS thread, t.is_main, s.arg_set_id, p.callsite_id,
    extract_arg(s.arg_set_id, 'debug.state') AS state,
    extract_arg(s.arg_set_id, 'debug.kernel_state') AS kernel_state,
    extract_arg(s.arg_set_id, 'debug.wait_kind') AS wait_kind,
    extract_arg(s.arg_set_id, 'debug.wait_address') AS address,
    extract_arg(s.arg_set_id, 'debug.wait_class') AS lock_class,
    extract_arg(s.arg_set_id, 'debug.wait_frame') AS wait_frame,
    extract_arg(s.arg_set_id, 'debug.holder_tid') AS holder_tid
  FROM app_threads t
  CROSS JOIN thread_track k USING (utid)
  CROSS JOIN slice s ON s.track_id = k.id AND s.name = 'dumped thread'
  LEFT JOIN perf_sample p ON p.utid = t.utid
),
-- The frames inside the innermost of the app's.
inner_frames (utid, parent_id, function, origin) AS (
  SELECT d.utid, c.parent_id, c.function, c.origin
  FROM dumped d CROSS JOIN app_call_tree c ON c.id = d.callsite_id
  UNION ALL
  SELECT f.utid, c.parent_id, c.function, c.origin
  FROM inner_frames f CROSS JOIN app_call_tree c ON c.id = f.parent_id
  WHERE f.origin < 3
),
-- The first that fits says what the thread did.
signs (rank, pattern, activity) AS (VALUES
  (1, '*.MessageQueue.nativePollOnce', 'poll'),
  (2, '*.BinderProxy.transact*', 'binder'), (2, '*IPCThreadState::transact*', 'binder'),
  (3, '*.ReentrantLock*.lock*', 'lock'), (3, '*.ReentrantReadWriteLock*.lock*', 'lock'),
  (3, '*MutexLockWithTimeout*', 'lock'),
  (4, '*.Unsafe.park', 'wait'), (4, '*pthread_cond_*wait*', 'wait'), (4, 'pthread_join', 'wait'),
  (5, 'libcore.io.*', 'io'), (5, 'java.io.*File*', 'io'), (5, '*.SQLiteConnection.native*', 'io'),
  (5, '*.FileDescriptor.sync', 'io'), (5, 'java.net.*', 'io'), (5, '*.NativeCrypto.*SSL_*', 'io'),
  (6, '*nanosleep', 'sleep')
),
signed AS (
  SELECT utid, activity, min(rank) FROM inner_frames JOIN signs ON function GLOB pattern GROUP BY utid
)
SELECT
  d.utid, d.tid, d.thread, d.is_main, d.state, d.callsite_id, d.lock_class, d.wait_frame,
  coalesce(s.blamed, 'unknown code') AS function, s.origin, s.leaf,
  CASE
    WHEN d.wait_kind IS NOT NULL THEN d.wait_kind
    WHEN d.state = 'Blocked' THEN 'lock'
    WHEN d.state = 'Sleeping' THEN 'sleep'
    WHEN d.state GLOB 'Waiting*Gc*' THEN 'gc'
    WHEN d.state IN ('Runnable', 'Suspended') THEN 'cpu'
    -- Native callbacks run inside the poll too.
    WHEN g.activity = 'poll' THEN iif(s.origin < 3 AND d.kernel_state IS NOT 'R', 'idle', 'cpu')
    WHEN g.activity IS NOT NULL THEN g.activity
    WHEN d.state IN ('Waiting', 'TimedWaiting') THEN 'wait'
    ELSE CASE d.kernel_state WHEN 'R' THEN 'cpu' WHEN 'D' THEN 'io' ELSE 'unknown' END
  END AS activity,
  h.utid AS holder_utid,
  (
    SELECT extract_arg(h.arg_set_id, replace(a.key, '.address', '.frame')) FROM args a
    WHERE a.arg_set_id = h.arg_set_id AND a.flat_key = 'debug.locks.address' AND a.string_value = d.address
  ) AS owner_frame
FROM dumped d
LEFT JOIN app_stacks s USING (callsite_id)
LEFT JOIN signed g USING (utid)
LEFT JOIN dumped h ON h.tid = d.holder_tid;

-- For each thread that waits for a lock: where its chain of holders ends.
--   last_utid  the holder that waits for no lock; in a deadlock, the last before the chain repeats
CREATE OR REPLACE PERFETTO TABLE app_dumped_chains AS
WITH RECURSIVE chain (utid, last_utid, next_utid, locks, seen) AS (
  SELECT utid, utid, holder_utid, 0, ',' || utid || ',' FROM app_dumped_threads
  WHERE holder_utid IS NOT NULL
  UNION ALL
  SELECT c.utid, t.utid, t.holder_utid, c.locks + 1, c.seen || t.utid || ','
  FROM chain c CROSS JOIN app_dumped_threads t ON t.utid = c.next_utid
  WHERE NOT instr(c.seen, ',' || t.utid || ',')
)
SELECT
  utid, last_utid, max(locks) + 1 AS threads, seen,
  next_utid IS NOT NULL AS is_deadlocked, next_utid IS utid AS is_in_cycle
FROM chain
GROUP BY utid;

-- Why the system declared an ANR.
CREATE OR REPLACE PERFETTO TABLE app_dump AS
SELECT reason, CAST(regexp_extract(reason, '[Ww]aited (\d+) ?ms') AS INT) AS waited_ms
FROM (
  SELECT extract_arg(arg_set_id, 'debug.subject') AS reason FROM app_slices WHERE name = 'dumped process'
);

CREATE OR REPLACE PERFETTO FUNCTION app_doing(activity STRING) RETURNS STRING AS
SELECT CASE $activity
  WHEN 'cpu' THEN 'running'
  WHEN 'sleep' THEN 'asleep'
  WHEN 'wait' THEN 'waiting for another thread'
  WHEN 'lock' THEN 'waiting for a lock'
  WHEN 'binder' THEN 'waiting for a binder reply'
  WHEN 'io' THEN 'waiting for a file, a database or the network'
  WHEN 'gc' THEN 'held up by garbage collection'
  WHEN 'idle' THEN 'waiting for messages'
  ELSE 'busy'
END;
