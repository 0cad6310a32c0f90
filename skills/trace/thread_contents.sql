/* skill
title = "What threads did in given intervals"
description = """The slices, states and samples from which the breakdown is built. Each table is one \
row of JSON arrays, since there are more of them than a query may return."""

[parameters.spans]
type = "text"
description = "`[[utid, ts, dur], …]`, by time. Those of one thread must not overlap."

[parameters.grid]
type = "int"
default = 1
description = "Only what covers a multiple of this many nanoseconds, which samples a large trace evenly."

[parameters.most]
type = "int"
default = 40000
description = "No table holds more than this."
*/

/* table slices
[columns]
count = ["int", "The slices in the intervals. From `most` on, they are not listed."]
slices = ["text", "Each as id, utid, ts, dur, its name's id, and whether it owns its time."]
names = ["text", "Each as id, name, section, role, origin, the activity that it marks, and whether that is idling."]
*/
WITH spans AS MATERIALIZED (
  SELECT value ->> 0 AS utid, value ->> 1 AS ts, (value ->> 1) + (value ->> 2) AS end_ts FROM json_each($spans)
),
-- One scan for each thread, and then a look-up for each of its slices.
hulls AS MATERIALIZED (SELECT utid, min(ts) AS ts, max(end_ts) AS end_ts, count(*) AS spans FROM spans GROUP BY utid),
near AS MATERIALIZED (
  SELECT s.id, h.utid, s.ts, iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur
  FROM hulls h CROSS JOIN thread_track k USING (utid)
  CROSS JOIN slice s ON s.track_id = k.id AND s.ts < h.end_ts
  WHERE s.dur < 0 OR s.ts % $grid + s.dur >= $grid AND s.ts + s.dur > h.ts
  UNION ALL
  SELECT s.id, s.utid, s.ts, s.dur FROM hulls CROSS JOIN app_statements s USING (utid)
  WHERE s.ts % $grid + s.dur >= $grid
  LIMIT iif($grid = 1 AND (SELECT max(spans) FROM hulls) = 1, $most, -1)
),
-- With one interval to a thread, all that is near is in it.
surplus AS MATERIALIZED (SELECT count(*) AS count FROM near HAVING count(*) >= $most AND (SELECT max(spans) FROM hulls) = 1),
picked AS MATERIALIZED (
  SELECT n.*, coalesce(s.name, '') AS name, s.dur < 0 AS is_open
  FROM (
    SELECT DISTINCT id_0 AS id, utid
    FROM _interval_intersect!(
      (
        (SELECT * FROM near WHERE dur > 0 AND NOT EXISTS (SELECT 1 FROM surplus) ORDER BY ts),
        (SELECT 0 AS id, utid, ts, end_ts - ts AS dur FROM spans)
      ),
      (utid)
    )
    LIMIT $most
  )
  CROSS JOIN near n USING (id) CROSS JOIN slice s USING (id)
),
names AS MATERIALIZED (
  SELECT min(id) AS id, name, iif(is_method_trace, app_method_name(name), NULL) AS method
  FROM picked, app_format GROUP BY name
)
SELECT
  coalesce((SELECT count FROM surplus), (SELECT count(*) FROM picked)) AS count,
  (
    SELECT json_group_array(json_array(p.id, p.utid, p.ts, p.dur, n.id, t.owner_id IS p.id))
    FROM picked p CROSS JOIN names n USING (name) LEFT JOIN app_tree t ON t.id = p.id
    -- One that has lost its end is in no section's table.
    WHERE NOT p.is_open OR t.owner_id IS NOT p.id OR EXISTS (SELECT 1 FROM app_sections s WHERE s.id = p.id)
  ) AS slices,
  (
    SELECT json_group_array(json_array(
      n.id, coalesce(nullif(coalesce(n.method, n.name), ''), 'unnamed'), a.section, a.role,
      iif(n.method IS NULL, NULL, app_frame_origin(n.method, '')), coalesce(a.waiting, b.activity), b.is_idle
    ))
    FROM names n LEFT JOIN app_names a USING (name) LEFT JOIN app_blocking_methods b USING (method)
  ) AS names;

/* table states
[columns]
states = ["text", "Each as utid, ts, dur, activity, and the waker's utid."]
*/
WITH spans AS MATERIALIZED (
  SELECT 0 AS id, value ->> 0 AS utid, value ->> 1 AS ts, value ->> 2 AS dur FROM json_each($spans)
),
hulls AS MATERIALIZED (SELECT utid, min(ts) AS ts, max(ts + dur) AS end_ts FROM spans GROUP BY utid),
picked AS (
  SELECT DISTINCT id_0 AS id
  FROM _interval_intersect!(
    (
      (
        SELECT s.id, s.utid, s.ts, iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur
        FROM hulls h CROSS JOIN thread_state s ON s.utid = h.utid AND s.ts < h.end_ts
        WHERE s.dur < 0 AND s.ts < trace_end() OR s.ts % $grid + s.dur >= $grid AND s.dur > 0 AND s.ts + s.dur > h.ts
        ORDER BY s.ts
      ),
      (SELECT * FROM spans)
    ),
    (utid)
  )
  LIMIT $most
)
SELECT json_group_array(json_array(s.utid, s.ts, s.dur, s.activity, s.waker_utid)) AS states
FROM picked CROSS JOIN app_states s USING (id);

/* table samples
[columns]
samples = ["text", "Each as utid, ts, callsite and the nanoseconds that it stands for; none for a blocked thread's."]
callsites = ["text", "Those and their callers, each as id, the caller's id and its frame's id."]
frames = ["text", "Each as id, function and origin."]
*/
WITH RECURSIVE hulls AS MATERIALIZED (
  SELECT value ->> 0 AS utid, min(value ->> 1) AS ts, max((value ->> 1) + (value ->> 2)) AS end_ts
  FROM json_each($spans) GROUP BY 1
),
near AS MATERIALIZED (
  SELECT s.utid, s.ts, s.callsite_id, row_number() OVER (ORDER BY s.utid, s.ts) AS place
  FROM hulls h CROSS JOIN app_samples s ON s.utid = h.utid AND s.ts BETWEEN h.ts AND h.end_ts
),
-- So many tell a share to within a percentage point or two.
stride AS MATERIALIZED (SELECT 1 + count(*) / 3000 AS stride FROM near),
picked AS MATERIALIZED (
  SELECT utid, ts, callsite_id, CAST(stride * interval_ms * 1e6 AS INT) AS dur
  FROM near, stride, app_sampling WHERE place % stride = 0
  UNION ALL
  SELECT * FROM (
    SELECT s.utid, s.ts, s.callsite_id, NULL
    FROM hulls h CROSS JOIN app_blocked_stacks s ON s.utid = h.utid AND s.ts <= h.end_ts
    LIMIT $most
  )
),
callsites (id, parent_id, frame_id) AS MATERIALIZED (
  SELECT id, parent_id, frame_id FROM stack_profile_callsite WHERE id IN (SELECT callsite_id FROM picked)
  UNION
  SELECT c.id, c.parent_id, c.frame_id FROM callsites CROSS JOIN stack_profile_callsite c ON c.id = callsites.parent_id
)
SELECT
  (SELECT json_group_array(json_array(utid, ts, callsite_id, dur)) FROM picked) AS samples,
  (SELECT json_group_array(json_array(id, parent_id, frame_id)) FROM callsites) AS callsites,
  (
    SELECT json_group_array(json_array(id, function, origin))
    FROM (SELECT DISTINCT frame_id AS id FROM callsites) CROSS JOIN app_stack_frames USING (id)
  ) AS frames;
