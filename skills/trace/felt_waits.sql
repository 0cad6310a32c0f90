/* skill
title = "The waits that were felt"
description = """The roots of the breakdown: each launch, freeze, slow input, janky frame and long \
task; and the app's threads by how busy they were."""
*/

/* table waits
[columns]
kind = ["text", "startup, freeze, input, frames, tasks or selection."]
type = ["text", "For a launch: cold, warm or hot."]
count = ["int", "The waits of that kind."]
parts = ["text", "Their intervals, each as wait, stage, utid, ts, dur and who made the frame late, in JSON."]
*/
SELECT
  kind, l.type, count(DISTINCT wait) AS count,
  json_group_array(json_array(wait, stage, f.utid, f.ts, f.dur, j.at_fault)) AS parts
FROM app_felt f LEFT JOIN app_launches l ON kind = 'startup' AND l.ts = wait
LEFT JOIN app_frames j ON kind = 'frames' AND j.id = wait
GROUP BY 1, 2;

/* table late_frames
[columns]
id = ["int", "One of the three worst janky frames."]
ts = ["ns", "When it should have started."]
*/
SELECT id, ts - delay AS ts FROM app_frames
WHERE is_janky AND id IN (SELECT wait FROM app_felt WHERE kind = 'frames')
ORDER BY overrun DESC LIMIT 3;

/* table threads
[columns]
utid = ["int", "A thread of the app that did anything."]
role = ["text", "main, ui, render, platform or worker."]
busy_ms = ["ms", "Its time running or behind a lock; without scheduling data, sampled or in sections."]
calls = ["int", "In a method trace, its calls. Else its slices, if the app's code never runs on it."]
*/
WITH in_sections AS MATERIALIZED (
  SELECT utid, sum(owned_ns) AS owned_ns, sum(lock_ns) AS lock_ns FROM app_sections GROUP BY utid
),
sampled AS MATERIALIZED (
  SELECT utid, count(*) * interval_ms * 1e6 AS dur FROM app_samples, app_sampling GROUP BY utid
),
loads AS MATERIALIZED (
  SELECT
    t.utid, t.role,
    coalesce(
      (
        SELECT sum(dur) FROM sched s
        WHERE s.utid = t.utid AND s.dur > 0 AND s.ts BETWEEN $start_ts AND $end_ts
      ) + coalesce(lock_ns, 0),
      sampled.dur, owned_ns, 0
    ) / 1e6 AS busy_ms,
    iif(is_method_trace OR t.is_platform, (
      SELECT count(*) FROM thread_track k CROSS JOIN slice s ON s.track_id = k.id WHERE k.utid = t.utid
    ), 0) AS calls
  FROM app_threads t CROSS JOIN app_format LEFT JOIN in_sections USING (utid) LEFT JOIN sampled USING (utid)
)
SELECT * FROM loads WHERE busy_ms > 0 OR calls > 0 OR role = 'main' ORDER BY busy_ms DESC, calls DESC, utid;

/* table stretches
[columns]
stretches = ["text", "The main thread's long stretches outside any section, each as utid, ts, dur, section and activity."]
*/
SELECT json_group_array(json_array(utid, ts, dur, section, activity)) AS stretches FROM app_stretches;

/* table async_sections
[columns]
name = ["text", "One of the app's longest async sections."]
ts = ["ns", "Its start."]
dur = ["ns", "Its duration."]
*/
SELECT name, ts, dur FROM app_async ORDER BY dur DESC, ts LIMIT 500;

/* table repeats
[columns]
section = ["text", "One of the main thread's longest sections."]
median_ms = ["ms", "The time that its median instance owns."]
worst_ms = ["ms", "And its longest."]
*/
SELECT section, percentile(owned_ns, 50) / 1e6 AS median_ms, max(owned_ns) / 1e6 AS worst_ms
FROM app_sections WHERE is_main GROUP BY section ORDER BY sum(owned_ns) DESC LIMIT 1000;

/* table setting
[columns]
frames = ["int", "The frames that the app drew."]
sample_ms = ["ms", "The time that a CPU sample stands for."]
is_emulator = ["bool", "Whether the device is an emulator."]
*/
SELECT (SELECT count(*) FROM app_frames) AS frames, interval_ms AS sample_ms, is_emulator
FROM app_sampling, app_display;
