/* skill
title = "A function's time"
description = """The time in one sampled or traced function and in all that it calls, but for other \
functions and sections that are counted apart. Without a function, that of a whole thread."""

[parameters.function]
type = "text"
optional = true
description = "As `stack_frames` spells it, but without a method's signature."

[parameters.on_main]
type = "bool"
default = true
description = "On the main thread, or on the others."

[parameters.utids]
type = "ids"
optional = true
description = "Only on these threads."

[parameters.functions_apart]
type = "text"
default = "[]"
description = "Functions whose time is not its own, as a JSON array."

[parameters.sections_apart]
type = "text"
default = "[]"
description = "Sections whose samples are not its own, as a JSON array."
*/

/* table reading
[columns]
function = ["text", "The function."]
thread = ["text", "The thread on which it took longest."]
tid = ["int", "That thread's id."]
threads = ["int", "The threads that ran it."]
count = ["int", "Its samples; in a method trace, its calls."]
all_samples = ["int", "All of the app's samples."]
share_percent = ["percent", "Its share of those."]
owned_ms = ["ms", "Its time, without what is counted apart."]
whole_ms = ["ms", "With that. Recursion counts once."]
startup_ms = ["ms", "Of its time, the part in a launch."]
*/
WITH RECURSIVE threads AS MATERIALIZED (
  SELECT utid FROM app_threads WHERE is_main = $on_main AND (utid IN ($utids) OR coalesce($utids, NULL) IS NULL)
),
apart AS MATERIALIZED (SELECT value AS function FROM json_each($functions_apart)),
-- Down the call tree from each outermost frame of the function.
below (id, is_own) AS (
  SELECT id, function NOT IN apart FROM app_call_tree
  WHERE function = $function OR $function IS NULL AND parent_id IS NULL
  UNION ALL
  SELECT c.id, b.is_own AND c.function NOT IN apart
  FROM below b CROSS JOIN app_call_tree c ON c.parent_id = b.id
  WHERE c.function IS NOT $function
),
in_sections AS MATERIALIZED (
  SELECT s.id FROM app_sections w
  CROSS JOIN app_moments m ON m.owner_id = w.id
  CROSS JOIN app_samples s ON s.ts >= m.ts AND s.ts < m.ts + m.dur AND +s.utid = m.utid
  WHERE EXISTS (SELECT 1 FROM app_samples) AND w.section IN (SELECT value FROM json_each($sections_apart))
    AND (w.role = 'app' OR w.is_felt)
),
callsites AS MATERIALIZED (SELECT * FROM below),
sampled AS (
  SELECT
    s.utid, interval_ms * 1e6 AS dur, c.is_own AND s.id NOT IN in_sections AS is_own,
    s.is_main AND EXISTS (SELECT 1 FROM app_launches l WHERE s.ts BETWEEN l.ts AND l.end_ts) AS in_launch
  FROM app_sampling CROSS JOIN app_samples s CROSS JOIN callsites c ON c.id = s.callsite_id
  WHERE +s.utid IN threads
),
-- A slice's name goes on with the signature, and Dalvik parts its packages with slashes.
patterns AS MATERIALIZED (
  SELECT
    replace(replace(replace(replace(function, '[', '[[]'), '*', '[*]'), '?', '[?]'), '.', '[./]') || ': (*' AS pattern,
    function IS $function AS is_it
  FROM (SELECT function FROM apart UNION SELECT $function), app_format
  WHERE is_method_trace AND function IS NOT NULL
),
calls AS MATERIALIZED (
  SELECT k.utid, s.depth, s.ts, s.dur, is_it
  FROM patterns CROSS JOIN slice s ON s.name GLOB pattern CROSS JOIN thread_track k ON k.id = s.track_id
  WHERE +k.utid IN threads AND s.dur != 0
  UNION ALL
  SELECT utid, -1, s.ts, s.dur, TRUE
  FROM app_format CROSS JOIN threads CROSS JOIN app_slices s USING (utid)
  WHERE is_method_trace AND $function IS NULL AND s.depth = 0 AND s.dur != 0
),
edges AS (
  SELECT utid, ts, depth + 1 AS turn, 1 AS step, is_it FROM calls
  UNION ALL
  SELECT utid, iif(dur < 0, trace_end(), ts + dur), -2 - depth, -1, is_it FROM calls
),
levels AS (SELECT *, sum(step) OVER (PARTITION BY utid ORDER BY ts, turn ROWS UNBOUNDED PRECEDING) AS level FROM edges),
-- `mine` has a bit for each open call that is the function's, so its top bit tells who is innermost.
traced AS (
  SELECT
    utid, level, step = 1 AND is_it AND ts BETWEEN $start_ts AND $end_ts AS is_call,
    max(0, min(lead(ts, 1, ts) OVER by_time, $end_ts) - max(ts, $start_ts)) AS dur,
    sum(step * is_it * (1 << min(55, level + (step < 0)))) OVER (by_time ROWS UNBOUNDED PRECEDING) AS mine
  FROM levels
  WINDOW by_time AS (PARTITION BY utid ORDER BY ts, turn)
),
by_thread AS (
  SELECT utid, sum(count) AS count, sum(dur * is_own) AS owned, sum(dur) AS whole, sum(dur * is_own * in_launch) AS startup
  FROM (
    SELECT utid, is_own AS count, dur, is_own, in_launch FROM sampled
    UNION ALL
    SELECT utid, is_call, dur, mine >> min(55, level) > 0, FALSE FROM traced WHERE mine > 0
  )
  GROUP BY utid
),
summed AS (
  SELECT
    utid, max(owned), count(*) AS threads, sum(count) AS count, sum(owned) AS owned, sum(whole) AS whole,
    sum(startup) AS startup, nullif((SELECT count(*) FROM app_samples), 0) AS all_samples
  FROM by_thread WHERE owned > 0
)
SELECT
  $function AS function, t.name AS thread, t.tid, threads, count, all_samples,
  100.0 * count / all_samples AS share_percent, owned / 1e6 AS owned_ms, whole / 1e6 AS whole_ms,
  startup / 1e6 AS startup_ms
FROM summed CROSS JOIN app_threads t USING (utid);
