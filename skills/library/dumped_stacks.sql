-- The app's part of a pasted report, which inputs/reports/trace.py has made a trace of.

-- Each dump or logged stack.
--   reason  why the system declared an ANR, or the class that was thrown
--   memory  a sentence, if the heap was within 4 MiB of its limit
CREATE OR REPLACE PERFETTO TABLE app_dump AS
SELECT
  extract_arg(arg_set_id, 'debug.dump') AS dump, extract_arg(arg_set_id, 'debug.kind') AS kind,
  extract_arg(arg_set_id, 'debug.subject') AS reason, extract_arg(arg_set_id, 'debug.waited_ms') AS waited_ms,
  extract_arg(arg_set_id, 'debug.worst_ms') AS worst_ms, extract_arg(arg_set_id, 'debug.times') AS times,
  extract_arg(arg_set_id, 'debug.app_version') AS app_version,
  iif(extract_arg(arg_set_id, 'debug.free_bytes') < 4 << 20, 'The Java heap was all but full, which slows every thread that allocates.', NULL) AS memory
FROM app_slices WHERE name = 'dumped process'
GROUP BY 1 ORDER BY 1;

-- Each frame of each distinct stack.
--   height     0 for the innermost
--   class      the outermost class of a Java frame
--   is_top     it is the innermost Java frame, or a native frame inside that
--   is_inner   no frame of the app is inside it
--   is_plumbing  every wait or call of its kind passes through it, so it tells nothing
CREATE OR REPLACE PERFETTO TABLE app_dumped_frames AS
WITH RECURSIVE walk (callsite_id, height, parent_id, frame_id, is_top, is_inner) AS (
  SELECT id, 0, parent_id, frame_id, TRUE, TRUE FROM stack_profile_callsite
  WHERE id IN (SELECT callsite_id FROM perf_sample JOIN app_threads USING (utid))
  UNION ALL
  SELECT
    w.callsite_id, w.height + 1, c.parent_id, c.frame_id,
    w.is_top AND f.module != '/java', w.is_inner AND (f.origin < 3 OR f.module != '/java')
  FROM walk w
  CROSS JOIN app_stack_frames f ON f.id = w.frame_id
  CROSS JOIN stack_profile_callsite c ON c.id = w.parent_id
)
SELECT
  callsite_id, height, frame_id, function, origin, is_top, is_inner, module = '/java' AS is_java,
  module = '/java' AND (
    str_split(function, '.', 0) IN ('java', 'jdk', 'sun', 'libcore', 'dalvik', 'kotlin', 'kotlinx')
    OR function GLOB 'android.os.BinderProxy.*' OR function GLOB 'android.os.StrictMode*'
  ) AS is_plumbing,
  iif(module = '/java', rtrim(str_split(rtrim(function, replace(function, '.', '')), '$', 0), '.'), NULL) AS class
FROM walk CROSS JOIN app_stack_frames f ON f.id = frame_id
ORDER BY callsite_id, height;

CREATE OR REPLACE PERFETTO INDEX app_dumped_frames_by_stack ON app_dumped_frames(callsite_id);

-- What each distinct stack shows by itself.
--   function  its innermost of the app; failing that of a library, then of the platform
--   called    what that function had called
--   within    the innermost function of a library inside that call
--   is_cut    it stops short of the thread's loop, so callers may have been left out
--   is_crashing  it is inside the handler of an uncaught exception
--   sign      the activity that its frames show, if they do
CREATE OR REPLACE PERFETTO TABLE app_dumped_stacks AS
WITH blamed AS MATERIALIZED (
  SELECT callsite_id, height, frame_id, function, origin, max(iif(is_plumbing, 0.5, origin) * 4e6 + is_java * 1e6 - height)
  FROM app_dumped_frames GROUP BY callsite_id
),
fitting AS MATERIALIZED (
  SELECT function, rank, is_top, activity
  FROM (SELECT DISTINCT function FROM app_dumped_frames WHERE is_inner) CROSS JOIN dump_signs ON function GLOB pattern
),
signed AS MATERIALIZED (
  SELECT callsite_id, activity, min(rank)
  FROM app_dumped_frames f JOIN fitting s USING (function)
  WHERE f.is_inner AND f.is_top >= s.is_top
  GROUP BY callsite_id
)
SELECT
  callsite_id, frame_id, coalesce(nullif(function, ''), 'unnamed code') AS function, origin, s.activity AS sign,
  (
    SELECT function FROM app_dumped_frames f
    WHERE f.callsite_id = b.callsite_id AND f.height < b.height AND f.origin > 0 AND f.function NOT GLOB '*$default'
    ORDER BY f.height DESC
  ) AS called,
  (
    SELECT function FROM app_dumped_frames f
    WHERE f.callsite_id = b.callsite_id AND f.height < b.height - 1 AND f.origin = 2 AND NOT is_plumbing
    ORDER BY f.height
  ) AS within,
  NOT EXISTS (
    SELECT 1 FROM app_dumped_frames f WHERE f.callsite_id = b.callsite_id
      AND (function GLOB '*.Looper.loop*' OR function GLOB '*.Handler.dispatchMessage' OR function GLOB '*Thread.run' OR NOT is_java AND f.height > 0 AND function GLOB '__*_init')
  ) AS is_cut,
  EXISTS (SELECT 1 FROM app_dumped_frames f WHERE f.callsite_id = b.callsite_id AND function GLOB '*.uncaughtException') AS is_crashing,
  EXISTS (SELECT 1 FROM app_dumped_frames f WHERE f.callsite_id = b.callsite_id AND is_top AND origin = 3) AS is_app_on_top
FROM blamed b LEFT JOIN signed s USING (callsite_id)
ORDER BY callsite_id;
