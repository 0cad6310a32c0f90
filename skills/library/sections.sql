-- Gives each moment of the app's threads to one section, so that no time is counted twice.
--
-- A moment's owner is the innermost of the app's own labels around it; failing that, the innermost
-- platform phase; failing that, the outermost slice. So a platform slice inside an app's label
-- belongs to that label, and tells what it did.

INCLUDE PERFETTO MODULE intervals.intersect;

-- BitmapFactory's slice has a name that apps choose too. Inside a label it is taken for the
-- platform's, unless it holds another of its name.
CREATE OR REPLACE PERFETTO MACRO is_bitmap_factory(s Expr, in_label Expr)
RETURNS Expr AS (
  $s.name = 'decodeBitmap' AND $in_label
  AND NOT EXISTS (SELECT 1 FROM slice c WHERE c.parent_id = $s.id AND c.name = $s.name)
);

-- The slices of the app's own threads, each with its owner.
CREATE OR REPLACE PERFETTO TABLE app_tree AS
WITH RECURSIVE tree (
  id, utid, ts, dur, is_open, depth, name, role, section, root_dur,
  owner_id, waiting, in_label, in_focus, outer_id, outer_waiting, outer_in_focus
) AS (
  SELECT
    s.id, s.utid, s.ts, s.dur, s.is_open, 0, s.name, n.role, n.section, s.dur,
    s.id, n.waiting, n.role = 'app',
    $section IS NULL OR $section IN (s.name, n.label), NULL, NULL, FALSE
  FROM app_slices s
  CROSS JOIN app_names n ON n.name = s.name
  WHERE s.depth = 0 AND s.dur > 0 AND NOT s.is_platform AND EXISTS (SELECT 1 FROM app_names)
  UNION ALL
  SELECT
    s.id, p.utid, s.ts, iif(s.dur < 0, p.ts + p.dur - s.ts, s.dur), s.dur < 0, s.depth,
    s.name, iif(is_bitmap_factory!(s, p.in_label), 'detail', n.role), n.section, p.root_dur,
    iif(
      n.role = 'app' AND NOT is_bitmap_factory!(s, p.in_label)
        OR n.role = 'phase' AND NOT p.in_label OR $section IN (s.name, n.label),
      s.id, p.owner_id
    ),
    -- ART writes two nested slices for one wait, which this counts once.
    iif(n.role = 'detail', coalesce(p.waiting, n.waiting), NULL),
    p.in_label OR n.role = 'app',
    p.in_focus OR $section IN (s.name, n.label),
    p.owner_id, p.waiting, p.in_focus
  FROM tree p
  CROSS JOIN slice s ON s.parent_id = p.id
  CROSS JOIN app_names n ON n.name = s.name
  WHERE s.dur != 0
)
SELECT * FROM tree ORDER BY id;

-- Stretches with one owner, and inside at most one slice that marks a wait.
CREATE OR REPLACE PERFETTO TABLE app_pieces AS
WITH borders AS MATERIALIZED (
  SELECT * FROM app_tree WHERE id = owner_id OR waiting IS NOT outer_waiting
),
events AS (
  SELECT utid, ts, depth AS turn, iif(in_focus, owner_id, NULL) AS owner_id, waiting FROM borders
  UNION ALL
  SELECT utid, ts + dur, -1 - depth, iif(outer_in_focus, outer_id, NULL), outer_waiting FROM borders
),
pieces AS (
  SELECT
    utid, owner_id, waiting, max(ts, $start_ts) AS ts,
    min(lead(ts) OVER (PARTITION BY utid ORDER BY ts, turn), $end_ts) AS end_ts
  FROM events
)
SELECT utid, owner_id, waiting, ts, end_ts - ts AS dur
FROM pieces
WHERE owner_id IS NOT NULL AND end_ts > ts;

CREATE OR REPLACE PERFETTO TABLE app_piece_states AS
WITH threads AS MATERIALIZED (SELECT DISTINCT utid FROM app_pieces)
SELECT s.utid, s.ts, s.dur, s.activity, s.waker_utid, s.blocked_function
FROM threads
CROSS JOIN app_states s USING (utid)
UNION ALL
-- Before a thread's first state, or with no scheduling data at all.
SELECT
  utid, trace_start(),
  coalesce((SELECT min(ts) FROM thread_state s WHERE s.utid = threads.utid AND s.dur > 0), trace_end())
    - trace_start(),
  'unknown', NULL, NULL
FROM threads;

-- The same stretches, cut wherever the thread's activity changes.
CREATE OR REPLACE PERFETTO TABLE app_moments AS
SELECT
  p.owner_id, i.utid, i.ts, i.dur,
  CASE
    WHEN p.waiting = 'gc' AND s.activity != 'runnable' THEN 'gc'
    WHEN p.waiting IS NOT NULL AND s.activity NOT IN ('cpu', 'runnable') THEN p.waiting
    ELSE s.activity
  END AS activity,
  s.waker_utid, s.blocked_function
FROM _interval_intersect!(
  (
    (SELECT _auto_id AS id, ts, dur, utid FROM app_pieces),
    (SELECT _auto_id AS id, ts, dur, utid FROM app_piece_states WHERE dur > 0)
  ),
  (utid)
) i
CROSS JOIN app_pieces p ON p._auto_id = i.id_0
CROSS JOIN app_piece_states s ON s._auto_id = i.id_1
ORDER BY p.owner_id;

-- One row for each slice that owns time.
--   is_felt  it ran during a launch, in a janky frame, or within a message that took longer than a
--            frame at 60 Hz
CREATE OR REPLACE PERFETTO TABLE app_sections AS
WITH owned AS (
  SELECT
    owner_id,
    sum(dur) AS owned_ns,
    total(dur) FILTER (WHERE activity = 'cpu') AS cpu_ns,
    total(dur) FILTER (WHERE activity = 'lock') AS lock_ns,
    total(dur) FILTER (
      WHERE activity = 'wait'
        AND waker_utid IN (SELECT utid FROM app_threads WHERE name = 'RenderThread')
    ) AS render_wait_ns
  FROM app_moments
  GROUP BY owner_id
),
launches AS MATERIALIZED (SELECT ts, end_ts - ts AS dur FROM app_launches),
janky AS MATERIALIZED (
  SELECT DISTINCT p.owner_id
  FROM _interval_intersect!(
    (
      (SELECT _auto_id AS id, ts, dur, utid FROM app_frame_parts WHERE stage IN ('delay', 'ui') AND utid IS NOT NULL),
      (SELECT _auto_id AS id, ts, dur, utid FROM app_pieces WHERE (SELECT is_felt FROM app_jank))
    ),
    (utid)
  ) i
  CROSS JOIN app_pieces p ON p._auto_id = i.id_1
),
placed AS (
  SELECT
    s.*, o.*, t.is_main,
    (SELECT max(l.dur) FROM launches l WHERE s.ts < l.ts + l.dur AND s.ts + s.dur > l.ts) AS startup_dur
  FROM owned o
  CROSS JOIN app_tree s ON s.id = o.owner_id
  CROSS JOIN app_threads t ON t.utid = s.utid
  -- A slice that stays open over later frames has lost its end; it is not a freeze.
  WHERE NOT s.is_open OR NOT EXISTS (
    SELECT 1 FROM slice c WHERE c.parent_id = s.id AND c.name GLOB 'Choreographer#doFrame*'
  )
)
SELECT
  id, section, name, role, utid, is_main, ts, dur, is_open,
  owned_ns, cpu_ns, lock_ns, render_wait_ns, startup_dur,
  startup_dur IS NOT NULL OR root_dur > 16.7e6 OR id IN janky AS is_felt
FROM placed
ORDER BY id;
