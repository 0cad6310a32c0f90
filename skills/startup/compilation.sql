/* skill
title = "Compilation state"
description = """How the app's dex files had been compiled, and how much the JIT compiler had to do \
during its launches. A busy JIT is normal in a fresh install, and is no finding."""
scene = "startup"
needs = ["startup"]
*/

/* table dex_files
[columns]
location = ["text", "The compiled file."]
status = ["text", "Whether ART could use it."]
filter = ["text", "speed-profile, speed, verify, run-from-apk and so on."]
reason = ["text", "Why it was compiled: install, install-dm, bg-dexopt and so on."]
is_compiled = ["bool", "Whether it holds machine code, as it does once a profile is applied."]
*/
WITH files AS (
  SELECT
    str_split(str_split(name, 'location=', 1), ' ', 0) AS location,
    str_split(str_split(name, ' status=', 1), ' ', 0) AS status,
    str_split(str_split(name, ' filter=', 1), ' ', 0) AS filter,
    str_split(str_split(name, ' reason=', 1), ' ', 0) AS reason
  FROM app_names
  WHERE name GLOB 'location=* status=* filter=*' AND name NOT GLOB 'location=/system*'
)
SELECT *, files.filter GLOB 'speed*' OR files.filter GLOB 'everything*' AS is_compiled FROM files LIMIT 20;

/* table jit
[columns]
methods = ["int", "The methods that were compiled during a launch."]
compiling_ms = ["ms", "The time that this took, on the JIT's own threads."]
*/
SELECT count(*) AS methods, sum(s.dur) / 1e6 AS compiling_ms
FROM app_threads t
CROSS JOIN thread_track k ON k.utid = t.utid
CROSS JOIN app_startups l
CROSS JOIN slice s ON s.track_id = k.id AND s.ts BETWEEN l.ts AND l.ts + l.dur
WHERE t.name GLOB 'Jit thread pool*' AND s.name GLOB 'JIT compiling*' AND s.dur > 0
HAVING count(*) > 0;
