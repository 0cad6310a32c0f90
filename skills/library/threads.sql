-- Every process of the trace, under the best name that the trace has for it.
--   is_named  the name is its own or its main thread's, and not one that we made up
CREATE OR REPLACE PERFETTO TABLE named_processes AS
WITH mains AS MATERIALIZED (
  SELECT t.upid, t.name
  FROM thread t CROSS JOIN process p ON p.upid = t.upid
  WHERE t.tid = p.pid AND t.name NOT IN ('main', '<...>')
),
named AS (
  SELECT
    p.upid, p.pid, p.uid, p.start_ts, p.end_ts,
    coalesce(
      -- A process that was forked during the trace can keep the zygote's name.
      iif(p.name IN ('zygote', 'zygote64', 'usap32', 'usap64', '<pre-initialized>'), NULL, p.name),
      max(m.name), p.name
    ) AS name
  FROM process p LEFT JOIN mains m USING (upid)
  GROUP BY p.upid
)
SELECT
  upid, pid, uid, start_ts, end_ts, name IS NOT NULL AS is_named,
  -- An hprof file has no pid, and a thread dump's may be made up.
  coalesce(name, iif(pid BETWEEN 1 AND 1 << 22, 'pid ' || pid, 'the dumped app')) AS name
FROM named
ORDER BY upid;

-- The chosen process, and its other lives: an app that is killed or restarted keeps its name.
CREATE OR REPLACE PERFETTO TABLE app_processes AS
SELECT upid, pid, name, start_ts, end_ts
FROM named_processes
WHERE upid IS $upid OR NOT $is_one_process AND name = (SELECT name FROM named_processes WHERE upid = $upid)
UNION ALL
-- A method trace has threads, but no process.
SELECT NULL, NULL, $process, NULL, NULL WHERE $upid IS NULL;

-- Their threads. Each life has a main thread of its own.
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
