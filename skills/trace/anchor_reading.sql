/* skill
title = "What a section or an interval did"
description = """Reads an anchor: its instances, what the thread did in them, and the slices, wakers, \
locks, binder calls and samples inside. Give a section, a slice, or a thread and a time."""

[parameters.group]
type = "text"
optional = true
description = "All instances of this `app_sections.section`."

[parameters.on_main]
type = "bool"
default = true
description = "With `group`: on the main thread, or on the others."

[parameters.felt_only]
type = "bool"
default = false
description = "With `group`: only instances in a launch, a janky frame or a long message."

[parameters.within]
type = "text"
optional = true
description = "With `group`: only its time in these intervals, as `[[utid, ts, dur], …]`."

[parameters.slice_id]
type = "int"
optional = true
description = "The one section that owns this slice."

[parameters.utid]
type = "int"
optional = true
description = "This thread, from `ts` for `dur`."

[parameters.ts]
type = "int"
optional = true
description = "With `utid`."

[parameters.dur]
type = "int"
optional = true
description = "With `utid`."

[parameters.spans]
type = "text"
optional = true
description = "Or several such intervals, as `[[utid, ts, dur], …]`."
*/

/* table reading
[columns]
part = ["text", "What the row describes: anchor, thread, activity, child, waker, lock and so on."]
name = ["text", "The slice, activity, thread, method or function."]
detail = ["text", "The label, role, process or lock owner's state that goes with the name."]
ref = ["int", "The tid, slice id or callsite that goes with it, or a flag."]
count = ["int", "Instances."]
total_ms = ["ms", "Their sum."]
median_ms = ["ms", "Their median."]
worst_ms = ["ms", "The longest."]
ts = ["ns", "The start of the anchor's worst instance."]
dur = ["ns", "Its whole duration, child sections included."]
*/
WITH intervals AS MATERIALIZED (
  SELECT utid, ts, dur
  FROM (
    SELECT $utid AS utid, $ts AS ts, $dur AS dur
    UNION ALL SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each($spans)
  )
  WHERE utid IS NOT NULL AND dur > 0 AND ts >= trace_start() AND ts + dur <= trace_end()
),
hulls AS MATERIALIZED (SELECT utid, min(ts) AS ts, max(ts + dur) AS end_ts FROM intervals GROUP BY utid),
windows AS MATERIALIZED (
  SELECT 0 AS id, value ->> 0 AS utid, value ->> 1 AS ts, value ->> 2 AS dur FROM json_each($within) ORDER BY 3
),
within AS MATERIALIZED (
  SELECT m.owner_id, i.utid, i.ts, i.dur, m.activity, m.waker_utid, m.blocked_function
  FROM _interval_intersect!(
    (
      (
        SELECT m._auto_id AS id, m.utid, m.ts, m.dur
        FROM app_sections s CROSS JOIN app_moments m ON m.owner_id = s.id
        WHERE $within IS NOT NULL AND s.section = $group AND s.is_main = $on_main ORDER BY m.ts
      ),
      (SELECT * FROM windows)
    ),
    (utid)
  ) i
  CROSS JOIN app_moments m ON m._auto_id = i.id_0
),
instances AS MATERIALIZED (
  SELECT id, name, role, utid, ts, dur, is_open, w.owned_ns
  FROM (SELECT owner_id AS id, sum(dur) AS owned_ns FROM within GROUP BY 1) w CROSS JOIN app_sections USING (id)
  UNION ALL
  SELECT id, name, role, utid, ts, dur, is_open, owned_ns FROM app_sections
  WHERE $within IS NULL AND section = $group AND is_main = $on_main AND (is_felt OR NOT $felt_only)
    AND ($only_tid IS NULL OR utid IN (SELECT utid FROM app_threads WHERE tid = $only_tid))
  UNION ALL
  SELECT id, name, role, utid, ts, dur, is_open, owned_ns FROM app_sections
  WHERE id = (SELECT owner_id FROM app_tree WHERE id = $slice_id)
  UNION ALL
  SELECT NULL, NULL, NULL, utid, ts, dur, FALSE, dur FROM intervals
),
worst AS MATERIALIZED (SELECT * FROM instances ORDER BY owned_ns DESC, ts LIMIT 1),
moments AS MATERIALIZED (
  SELECT m.utid, m.ts, m.dur, m.activity, m.waker_utid, m.blocked_function
  FROM instances i CROSS JOIN app_moments m ON m.owner_id = i.id WHERE $within IS NULL
  UNION ALL
  SELECT utid, ts, dur, activity, waker_utid, blocked_function FROM within
  UNION ALL
  SELECT i.utid, i.ts, i.dur, s.activity, s.waker_utid, s.blocked_function
  FROM _interval_intersect!(
    (
      (
        SELECT s.id, s.utid, s.ts, iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur
        FROM hulls h CROSS JOIN thread_state s ON s.utid = h.utid AND s.ts < h.end_ts
        WHERE s.dur < 0 AND s.ts < trace_end() OR s.dur > 0 AND s.ts + s.dur > h.ts
        ORDER BY s.ts
      ),
      (SELECT 0 AS id, * FROM intervals ORDER BY ts)
    ),
    (utid)
  ) i
  CROSS JOIN app_states s ON s.id = i.id_0
),
-- A wait is held against durations in the code, so the edge of a range must not shorten it.
whole_moments AS (
  SELECT activity, dur, iif(
    $is_narrowed AND (ts = $start_ts OR ts + dur = $end_ts)
      OR dur > 1e6 AND (ts IN (SELECT ts FROM windows) OR ts + dur IN (SELECT ts + dur FROM windows)),
    coalesce((SELECT s.dur FROM app_states s WHERE s.utid = m.utid AND s.ts <= m.ts AND s.ts + s.dur > m.ts), dur),
    dur
  ) AS whole_dur
  FROM moments m
),
-- The platform slices that the anchor owns, and the sections directly inside it.
held AS MATERIALIZED (
  SELECT id, utid, name, section, role, id = owner_id AS is_apart, ts, dur FROM app_tree
  WHERE +outer_id IN (SELECT id FROM instances)
    AND id > (SELECT min(id) FROM instances) AND ts <= (SELECT max(ts + dur) FROM instances)
),
cut AS MATERIALIZED (
  SELECT id_0 AS id, utid, ts, dur, id_0 IN (SELECT id FROM instances) AS is_instance
  FROM _interval_intersect!(
    (
      (
        SELECT id, utid, ts, dur
        FROM (SELECT id, utid, ts, dur FROM held UNION SELECT id, utid, ts, dur FROM instances)
        WHERE $within IS NOT NULL AND dur > 0 ORDER BY ts
      ),
      (SELECT * FROM windows)
    ),
    (utid)
  )
),
inside AS MATERIALIZED (
  SELECT * FROM held WHERE $within IS NULL
  UNION ALL
  SELECT id, c.utid, name, section, role, id = owner_id, c.ts, c.dur
  FROM cut c CROSS JOIN app_tree USING (id) WHERE NOT is_instance
  UNION ALL
  SELECT s.id, i.utid, s.name, s.name, 'detail', FALSE, i.ts, i.dur
  FROM _interval_intersect!(
    (
      (
        SELECT s.id, s.utid, s.ts, s.dur FROM hulls h CROSS JOIN app_slices s ON s.utid = h.utid AND s.ts < h.end_ts
        WHERE s.dur > 0 AND s.ts + s.dur > h.ts
        ORDER BY s.ts
      ),
      (SELECT 0 AS id, * FROM intervals ORDER BY ts)
    ),
    (utid)
  ) i
  CROSS JOIN slice s ON s.id = i.id_0
),
-- A lock wait or a binder call in no section is an anchor itself.
marked AS MATERIALIZED (
  SELECT id, utid, name, ts, dur FROM inside UNION ALL SELECT id, utid, name, ts, dur FROM instances
),
binder_calls AS (
  SELECT
    c.dur,
    (SELECT name FROM ancestor_slice(c.id) WHERE name GLOB 'AIDL::*' ORDER BY depth DESC) AS client_method,
    (SELECT s.name FROM slice s WHERE s.parent_id = f.slice_in AND s.name GLOB 'AIDL::*') AS server_method,
    (
      SELECT p.name FROM slice s
      CROSS JOIN thread_track k ON k.id = s.track_id
      CROSS JOIN thread t ON t.utid = k.utid
      CROSS JOIN process p ON p.upid = t.upid
      WHERE s.id = f.slice_in
    ) AS server
  FROM marked c
  LEFT JOIN flow f ON f.slice_out = c.id
  WHERE c.name = 'binder transaction'
),
locks AS MATERIALIZED (
  SELECT
    name, count(*) AS count, sum(dur) AS dur, max(dur) AS worst_dur, ts,
    CAST(str_split(str_split(name, ' (', 1), ')', 0) AS INT) AS owner_tid
  FROM marked
  WHERE name GLOB 'monitor contention with owner*'
  -- The same two lines, whoever owns the lock and however many wait.
  GROUP BY str_split(str_split(name, ') at ', 1), ' waiters=', 0), str_split(name, 'blocking from ', 1)
  ORDER BY 3 DESC LIMIT 5
),
-- What the threads that ended its longest waits did meanwhile.
awaited AS (
  SELECT s.id, s.section, sum(min(m.ts + m.dur, w.ts + w.dur) - max(m.ts, w.ts)) AS dur
  FROM (
    SELECT * FROM moments WHERE activity IN ('wait', 'lock') AND dur > 1e6 ORDER BY dur DESC LIMIT 10
  ) w
  CROSS JOIN app_moments m ON m.utid = w.waker_utid AND m.ts < w.ts + w.dur AND m.ts + m.dur > w.ts
  CROSS JOIN app_sections s ON s.id = m.owner_id AND s.role = 'app'
  GROUP BY s.id
),
-- CPU samples stand for running time. A blocked thread's stack weighs as long as that wait.
waits AS MATERIALIZED (
  SELECT
    m.dur,
    (
      SELECT s.callsite_id FROM app_blocked_stacks s
      WHERE s.ts BETWEEN m.ts - 1000000 AND m.ts AND +s.utid = m.utid ORDER BY s.ts DESC LIMIT 1
    ) AS callsite_id
  FROM moments m
  WHERE EXISTS (SELECT 1 FROM app_blocked_stacks) AND m.activity NOT IN ('cpu', 'runnable', 'unknown')
),
is_blocked AS MATERIALIZED (
  SELECT sum(dur) FROM waits WHERE callsite_id IS NOT NULL
  HAVING sum(dur) > (SELECT total(dur) FROM moments WHERE activity = 'cpu')
),
stacks AS MATERIALIZED (
  SELECT callsite_id, count(*) AS count, sum(dur) AS dur, TRUE AS is_blocked FROM waits
  WHERE callsite_id IS NOT NULL AND EXISTS (SELECT 1 FROM is_blocked)
  GROUP BY callsite_id
  UNION ALL
  SELECT s.callsite_id, count(*), NULL, FALSE
  FROM (SELECT utid, ts, dur FROM moments UNION ALL SELECT * FROM intervals WHERE NOT EXISTS (SELECT 1 FROM moments)) m
  CROSS JOIN app_samples s ON s.ts >= m.ts AND s.ts < m.ts + m.dur AND +s.utid = m.utid
  WHERE EXISTS (SELECT 1 FROM app_samples) AND NOT EXISTS (SELECT 1 FROM is_blocked)
  GROUP BY s.callsite_id
),
parts (part, name, detail, ref, count, total_ns, median_ns, worst_ns) AS (
  SELECT
    'anchor', w.name, (SELECT label FROM app_names n WHERE n.name = w.name), max(i.is_open),
    count(*), sum(i.owned_ns), percentile(i.owned_ns, 50), w.owned_ns
  FROM worst w, instances i
  GROUP BY w.ts
  UNION ALL
  SELECT
    'thread', t.name, iif(t.is_main, 'main', NULL), t.tid,
    (SELECT count(DISTINCT utid) FROM instances), NULL, NULL, NULL
  FROM worst w CROSS JOIN app_threads t USING (utid)
  UNION ALL
  -- A call that begins before an earlier one has ended is inside it.
  SELECT
    'whole', NULL, NULL, NULL,
    (
      SELECT nullif(count(*), 0) FROM app_tree t CROSS JOIN app_threads r USING (utid)
      WHERE t.section = $group AND r.is_main = $on_main AND ($felt_only OR $within IS NOT NULL)
    ),
    sum(max(0, min(ts + dur, $end_ts) - max(ts, busy_until, $start_ts))), NULL, NULL
  FROM (
    SELECT ts, dur, coalesce(max(ts + dur) OVER (
      PARTITION BY utid ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS busy_until
    FROM (
      SELECT utid, ts, dur FROM instances WHERE $within IS NULL
      UNION ALL SELECT utid, ts, dur FROM cut WHERE is_instance
    )
  )
  UNION ALL
  SELECT 'during', f.kind, NULL, NULL, NULL, sum(i.dur), NULL, NULL
  FROM _interval_intersect!(
    (
      (
        SELECT 0 AS id, ts, dur FROM moments WHERE dur > 0 AND EXISTS (SELECT 1 FROM app_felt)
        UNION ALL SELECT 0, ts, dur FROM instances WHERE NOT EXISTS (SELECT 1 FROM moments)
        ORDER BY ts
      ),
      (SELECT _auto_id AS id, ts, dur FROM app_felt)
    ),
    ()
  ) i
  CROSS JOIN app_felt f ON f._auto_id = i.id_1
  -- The stages of two frames run side by side.
  WHERE f.kind != 'frames' OR f.utid = (SELECT utid FROM worst)
  GROUP BY f.kind
  UNION ALL
  SELECT 'role', role, NULL, NULL, NULL, NULL, NULL, NULL FROM worst
  UNION ALL
  SELECT 'other name', name, NULL, NULL, NULL, NULL, NULL, NULL
  FROM (SELECT DISTINCT name FROM instances WHERE name != (SELECT name FROM worst) LIMIT 5)
  UNION ALL
  SELECT 'parent', name, NULL, NULL, NULL, NULL, NULL, NULL
  FROM (SELECT a.name FROM worst w, ancestor_slice(w.id) a WHERE w.id IS NOT NULL ORDER BY a.depth DESC)
  UNION ALL
  SELECT * FROM (
    SELECT 'activity', activity, NULL, NULL, count(*), sum(dur), percentile(whole_dur, 50), max(whole_dur)
    FROM whole_moments GROUP BY activity ORDER BY 6 DESC
  )
  UNION ALL
  SELECT * FROM (
    SELECT 'child', name, role, max(is_apart), count(*), sum(max(0, ts + dur - max(ts, busy_until))), NULL, max(dur)
    FROM (
      SELECT *, coalesce(max(ts + dur) OVER (
        PARTITION BY section, utid ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
      ), 0) AS busy_until
      FROM inside
    )
    GROUP BY section ORDER BY 6 DESC LIMIT 16
  )
  UNION ALL
  SELECT * FROM (
    SELECT
      'waker', iif(t.is_merged, 'another process', t.name), iif(t.is_merged, NULL, p.name),
      t.upid IN (SELECT upid FROM app_processes) IS TRUE, count(*), sum(m.dur), NULL, NULL
    FROM moments m CROSS JOIN named_threads t ON t.utid = m.waker_utid LEFT JOIN process p USING (upid)
    GROUP BY m.waker_utid ORDER BY 6 DESC LIMIT 4
  )
  UNION ALL
  SELECT * FROM (
    SELECT 'blocked', blocked_function, NULL, NULL, count(*), sum(dur), NULL, NULL
    FROM moments WHERE blocked_function IS NOT NULL GROUP BY 2 ORDER BY 6 DESC LIMIT 4
  )
  UNION ALL
  SELECT * FROM (
    SELECT 'binder', coalesce(server_method, client_method), server, NULL, count(*), sum(dur), NULL, NULL
    FROM binder_calls GROUP BY 2, 3 ORDER BY 6 DESC LIMIT 5
  )
  UNION ALL
  SELECT
    'lock', name,
    (
      SELECT s.activity FROM app_threads t CROSS JOIN app_states s USING (utid)
      WHERE t.tid = l.owner_tid AND s.ts < l.ts + l.worst_dur AND s.ts + s.dur > l.ts
        -- If another thread ended the wait, the lock changed hands, and this one is not to blame.
        AND t.utid IN (SELECT waker_utid FROM moments WHERE ts BETWEEN l.ts AND l.ts + l.worst_dur)
        -- So it did if the owner has meanwhile queued at the same line.
        AND t.utid NOT IN (
          SELECT o.utid FROM marked o WHERE o.ts BETWEEN l.ts AND l.ts + l.worst_dur
            AND str_split(o.name, 'blocking from ', 1) = str_split(l.name, 'blocking from ', 1)
        )
      GROUP BY s.activity ORDER BY sum(s.dur) DESC
    ),
    owner_tid, count, dur, NULL, worst_dur
  FROM locks l
  UNION ALL
  SELECT * FROM (
    SELECT 'awaited', section, NULL, id, NULL, dur, NULL, NULL FROM awaited ORDER BY dur DESC LIMIT 1
  )
  UNION ALL
  SELECT 'threads created', NULL, NULL, NULL, count(*), NULL, NULL, NULL
  FROM moments m
  CROSS JOIN app_births b ON b.ts >= m.ts AND b.ts < m.ts + m.dur AND +b.creator_utid = m.utid
  WHERE EXISTS (SELECT 1 FROM app_births)
  HAVING count(*) > 0
  UNION ALL
  SELECT * FROM (SELECT 'stack', NULL, NULL, callsite_id, count, dur, NULL, NULL FROM stacks ORDER BY 6 DESC, 5 DESC LIMIT 60)
  UNION ALL
  SELECT 'stacks', iif(is_blocked, 'ms', 'samples'), NULL, NULL, sum(count), sum(dur), NULL, NULL FROM stacks GROUP BY is_blocked
)
SELECT
  part, name, detail, ref, count,
  total_ns / 1e6 AS total_ms, median_ns / 1e6 AS median_ms, worst_ns / 1e6 AS worst_ms,
  iif(part = 'anchor', (SELECT ts FROM worst), NULL) AS ts,
  iif(part = 'anchor', (SELECT dur FROM worst), NULL) AS dur
FROM parts;
