-- The app's threads. Each of its lives has a main thread of its own.
--   role         main; ui or render, for the threads that build and draw frames; platform; worker
--   is_platform  the app's code never runs on it
CREATE OR REPLACE PERFETTO TABLE app_threads AS
WITH threads AS (
  SELECT
    t.utid, t.upid, t.tid,
    coalesce(t.name, 'thread ' || t.tid) AS name,
    -- A method trace knows no pid. In Chromium's renderer, the first thread only waits for the real one.
    coalesce(
      t.utid = (SELECT utid FROM thread WHERE upid = p.upid AND name = 'CrRendererMain'),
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
  FROM app_processes p
  CROSS JOIN thread t ON t.upid IS p.upid
  WHERE t.tid != 0
)
SELECT
  *,
  CASE
    WHEN is_main THEN 'main'
    WHEN name GLOB '[0-9]*.ui' OR name IN ('UnityMain', 'GameThread') THEN 'ui'
    WHEN name GLOB 'RenderThread*' OR name GLOB '[0-9]*.raster' OR name GLOB 'GLThread*'
      OR name GLOB 'UnityGfxDevice*' OR name = 'RHIThread' THEN 'render'
    WHEN is_platform THEN 'platform'
    ELSE 'worker'
  END AS role
FROM threads
ORDER BY utid;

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
