-- The chosen process's threads. `is_platform` marks those on which the app's code never runs.
CREATE OR REPLACE PERFETTO TABLE app_threads AS
SELECT
  t.utid,
  t.tid,
  coalesce(t.name, 'thread ' || t.tid) AS name,
  -- A method trace knows no pid. In Chromium's renderer, the first thread only waits for the real one.
  coalesce(
    t.utid = (SELECT utid FROM thread WHERE upid = $upid AND name = 'CrRendererMain'),
    t.tid = p.pid OR t.name = 'main', FALSE
  ) AS is_main,
  coalesce(
    t.name IN (
      'RenderThread', 'HeapTaskDaemon', 'Profile Saver', 'Signal Catcher', 'GPU completion',
      'HWC release', 'ReferenceQueueD', 'FinalizerWatchd', 'perfetto_hprof_', 'ADB-JDWP Connec'
    )
    OR t.name GLOB 'Jit thread pool*' OR t.name GLOB 'hwuiTask*' OR t.name GLOB 'Runtime worker*'
    OR t.name GLOB 'Verification th*' OR t.name GLOB 'mali-*' OR t.name GLOB '[0-9]*.raster',
    FALSE
  ) AS is_platform
FROM thread t
LEFT JOIN process p USING (upid)
WHERE t.upid IS $upid AND t.tid != 0;

-- Every slice on those threads, in the range that is being looked at.
CREATE OR REPLACE PERFETTO VIEW app_slices AS
SELECT
  s.id, s.parent_id, s.depth, s.name, s.ts,
  -- dur is -1 for a slice still open when recording stopped.
  iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur,
  s.dur < 0 AS is_open,
  s.arg_set_id, t.utid, t.name AS thread, t.is_main, t.is_platform
FROM app_threads t
CROSS JOIN thread_track k ON k.utid = t.utid
CROSS JOIN slice s ON s.track_id = k.id
WHERE s.ts <= $end_ts AND (s.dur < 0 OR s.ts + s.dur >= $start_ts);
