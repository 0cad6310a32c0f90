-- The app's threads in a pasted report, with what each was doing.
--   activity    one of those in domain/anchor.py, or 'idle' for a thread that waits for work
--   is_assumed  the report does not say that this is the main thread
--   caveat      why the stack names no code of the app, or what it is a side effect of
--   is_specific `doing` and `advice` are those of a known call, not of the activity as such
CREATE OR REPLACE PERFETTO TABLE app_dumped_activities AS
WITH dumped AS MATERIALIZED (
  SELECT
    t.utid, t.tid, t.name AS thread, s.arg_set_id, p.callsite_id,
    extract_arg(s.arg_set_id, 'debug.dump') AS dump,
    extract_arg(s.arg_set_id, 'debug.is_main') AS said_main,
    extract_arg(s.arg_set_id, 'debug.state') AS state,
    extract_arg(s.arg_set_id, 'debug.kernel_state') AS kernel_state,
    extract_arg(s.arg_set_id, 'debug.wait_kind') AS wait_kind
  FROM perf_sample p
  JOIN app_threads t USING (utid)
  JOIN (SELECT utid, arg_set_id FROM app_slices WHERE name = 'dumped thread') s USING (utid)
),
judged AS MATERIALIZED (
  SELECT
    d.*, s.frame_id, coalesce(s.function, 'unknown code') AS function, s.origin, s.called, nullif(s.within, s.called) AS within,
    CASE
      WHEN s.is_crashing THEN 'The thread had crashed, and was still reporting that: look for the crash.'
      WHEN s.origin = 3 THEN NULL
      WHEN s.origin = 2 THEN 'That is a library''s code, and the stack has no frame of the app that called it.'
      WHEN s.is_cut THEN 'The stack is cut short before any frame of the app, so it cannot show what led here.'
      ELSE 'No frame is the app''s own, so the stack cannot show what in the app led here.'
    END AS caveat,
    CASE
      WHEN d.wait_kind = 'lock' OR d.state = 'Blocked' THEN 'lock'
      -- Native callbacks run inside the poll too.
      WHEN s.sign = 'idle' AND (s.is_app_on_top OR d.kernel_state = 'R') THEN 'cpu'
      WHEN s.sign IS NOT NULL THEN s.sign
      WHEN d.wait_kind IS NOT NULL THEN d.wait_kind
      WHEN d.state = 'Sleeping' THEN 'sleep'
      WHEN d.state GLOB 'Waiting*Gc*' THEN 'gc'
      WHEN d.state IN ('Runnable', 'Suspended') THEN 'cpu'
      WHEN d.state IN ('Waiting', 'TimedWaiting') THEN 'wait'
      ELSE CASE d.kernel_state WHEN 'R' THEN 'cpu' WHEN 'D' THEN 'io' ELSE 'unknown' END
    END AS activity
  FROM dumped d LEFT JOIN app_dumped_stacks s USING (callsite_id)
),
fitting AS MATERIALIZED (
  SELECT function, rank, activities
  FROM (SELECT DISTINCT function FROM app_dumped_frames WHERE is_inner) CROSS JOIN dump_topics ON function GLOB pattern
),
topics AS MATERIALIZED (
  SELECT utid, min(rank) AS rank
  FROM (
    SELECT utid, rank FROM judged j
    JOIN (SELECT callsite_id, rank, activities FROM app_dumped_frames JOIN fitting USING (function) WHERE is_inner) USING (callsite_id)
    WHERE coalesce(instr(activities, j.activity), TRUE)
    UNION ALL
    -- A pipe is read by the same frames as a file. Only the stream that it locks tells.
    SELECT utid, rank FROM judged j JOIN args a USING (arg_set_id) JOIN dump_topics ON a.string_value GLOB pattern
    WHERE a.flat_key = 'debug.locks.class' AND pattern GLOB '*Stream' AND instr(activities, j.activity)
    UNION ALL
    SELECT utid, rank FROM judged JOIN dump_topics ON pattern IS NULL AND activities = activity
  )
  GROUP BY utid
)
SELECT
  utid, tid, thread, dump, d.kind, coalesce(said_main, TRUE) AS is_main, said_main IS NULL AS is_assumed,
  state, activity, doing, advice, callsite_id, frame_id, function, origin, called, within, caveat, is_specific, arg_set_id
FROM judged
JOIN topics USING (utid)
JOIN (SELECT DISTINCT rank, doing, advice, pattern IS NOT NULL AS is_specific FROM dump_topics) USING (rank)
JOIN app_dump d USING (dump)
ORDER BY utid;

-- For a waiter whose lock's holder is not named: the one thread that is inside the class whose
-- lock it wants. Past a wrapper of the lock, that is the class that called the wrapper.
CREATE OR REPLACE PERFETTO TABLE app_likely_holders AS
WITH classes AS MATERIALIZED (
  SELECT
    callsite_id, class, min(height) AS height, max(height) AS outer_height, max(origin) AS origin,
    row_number() OVER (PARTITION BY callsite_id ORDER BY min(height)) AS nearness
  FROM app_dumped_frames
  WHERE is_java AND origin > 0 AND str_split(class, '.', 0) NOT IN ('java', 'jdk', 'sun', 'kotlin')
  GROUP BY callsite_id, class
),
threads AS MATERIALIZED (
  SELECT a.*, c.class, c.height, c.outer_height, c.nearness, c.origin AS class_origin
  FROM app_dumped_activities a JOIN classes c USING (callsite_id)
  WHERE a.kind = 'dump' AND a.activity != 'idle'
),
-- One that waits right there is in the same queue, or has given the lock up.
inside AS MATERIALIZED (
  SELECT dump, class, count(*) AS threads, min(utid) AS utid, max(utid) AS other_utid
  FROM threads t
  WHERE NOT (nearness = 1 AND (activity = 'lock' OR coalesce(called GLOB '*.Object.wait' OR called GLOB '*ConditionObject.await*', FALSE)))
    AND NOT (activity = 'lock' AND (dump, frame_id, class) IN (
      SELECT dump, frame_id, class FROM threads WHERE is_main AND activity = 'lock'
    ) AND NOT is_main)
  GROUP BY dump, class
),
nearest AS (
  SELECT
    w.utid, min(w.nearness), i.class, i.threads - (w.utid IN (i.utid, i.other_utid)) AS threads,
    iif(i.utid = w.utid, i.other_utid, i.utid) AS holder_utid
  FROM threads w JOIN inside i USING (dump, class)
  WHERE w.activity = 'lock' AND NOT (i.threads = 1 AND i.utid = w.utid)
    -- A monitor is taken by the innermost frame. Only a lock that is an object can be wrapped.
    AND (w.nearness = 1 OR w.nearness = 2 AND w.class_origin > 1 AND w.state IS NOT 'Blocked')
  GROUP BY w.utid
)
SELECT n.utid, holder_utid, h.height AS owner_frame
FROM nearest n JOIN threads h ON h.utid = n.holder_utid AND h.class = n.class
WHERE n.threads = 1;

--   holder_basis  as LockWait.owner_basis in domain/anchor.py; NULL unless it waits for a lock
--   holder        the holder's name, or what the dump calls it
--   owner_frame   the frame in which the holder took the lock, counted from the innermost
CREATE OR REPLACE PERFETTO TABLE app_dumped_threads AS
WITH waits AS MATERIALIZED (
  SELECT
    *,
    extract_arg(arg_set_id, 'debug.wait_address') AS address,
    extract_arg(arg_set_id, 'debug.holder_tid') AS holder_tid,
    coalesce(
      extract_arg(arg_set_id, 'debug.holder_name'), 'thread ' || extract_arg(arg_set_id, 'debug.holder_art_tid')
    ) AS said_holder
  FROM app_dumped_activities
),
held AS MATERIALIZED (
  SELECT
    w.*, n.arg_set_id AS holder_args, coalesce(n.utid, l.holder_utid) AS holder_utid, l.owner_frame AS likely_frame,
    CASE
      WHEN w.activity != 'lock' THEN NULL
      WHEN n.utid IS NOT NULL THEN 'named'
      WHEN w.said_holder IS NOT NULL THEN 'missing'
      WHEN l.utid IS NOT NULL THEN 'inferred'
      ELSE 'unknown'
    END AS holder_basis
  FROM waits w
  LEFT JOIN waits n ON n.tid = w.holder_tid
  LEFT JOIN app_likely_holders l ON l.utid = w.utid AND w.said_holder IS NULL AND w.holder_tid IS NULL
)
SELECT
  w.utid, w.tid, w.thread, w.dump, w.kind, w.is_main, w.is_assumed, w.state, w.activity, w.doing, w.advice,
  w.callsite_id, w.frame_id, w.function, w.origin, w.called, w.within, w.caveat, w.is_specific,
  extract_arg(w.arg_set_id, 'debug.wait_class') AS lock_class,
  extract_arg(w.arg_set_id, 'debug.wait_frame') AS wait_frame,
  extract_arg(w.arg_set_id, 'debug.locks[0].class') AS held_class,
  w.holder_utid, w.holder_basis, coalesce(h.thread, w.said_holder) AS holder,
  coalesce(w.likely_frame, (
    SELECT extract_arg(w.holder_args, replace(a.key, '.address', '.frame')) FROM args a
    WHERE a.arg_set_id = w.holder_args AND a.flat_key = 'debug.locks.address' AND a.string_value = w.address
  )) AS owner_frame
FROM held w LEFT JOIN waits h ON h.utid = w.holder_utid
ORDER BY w.utid;

-- For each thread that waits for a lock: where its chain of holders ends.
--   last_utid    the holder that waits for no lock; in a deadlock, the last before the chain repeats
--   is_inferred  a holder on the way is only the likely one
CREATE OR REPLACE PERFETTO TABLE app_dumped_chains AS
WITH RECURSIVE chain (utid, last_utid, next_utid, locks, seen, is_inferred) AS (
  SELECT utid, utid, holder_utid, 0, ',' || utid || ',', holder_basis = 'inferred' FROM app_dumped_threads
  WHERE holder_utid IS NOT NULL
  UNION ALL
  SELECT c.utid, t.utid, t.holder_utid, c.locks + 1, c.seen || t.utid || ',', c.is_inferred OR t.holder_basis IS 'inferred'
  FROM chain c CROSS JOIN app_dumped_threads t ON t.utid = c.next_utid
  WHERE NOT instr(c.seen, ',' || t.utid || ',')
)
SELECT
  utid, last_utid, max(locks) + 1 AS threads, seen, is_inferred,
  next_utid IS NOT NULL AS is_deadlocked, next_utid IS utid AS is_in_cycle
FROM chain
GROUP BY utid
ORDER BY utid;

-- The workers that were at something, the likeliest to matter first in each dump.
CREATE OR REPLACE PERFETTO TABLE app_dumped_workers AS
SELECT
  *,
  row_number() OVER (
    PARTITION BY dump ORDER BY origin DESC, held_class IS NULL, activity IN ('wait', 'sleep', 'lock'), utid
  ) AS place
FROM app_dumped_threads
WHERE kind = 'dump' AND NOT is_main AND activity != 'idle' AND callsite_id IS NOT NULL
ORDER BY dump, place;
