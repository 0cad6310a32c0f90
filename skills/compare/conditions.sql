/* skill
title = "Conditions of the recording"
description = "What changes an app's speed besides its code. Runs are comparable only where these agree."
*/

/* table conditions
[columns]
is_debuggable = ["bool", "Whether the app is a debuggable build. NULL without the package list."]
temperature_c = ["float", "The mean of the device's thermal sensors, in degrees Celsius."]
is_throttled = ["bool", "Whether a cooling device was active. NULL if none was recorded."]
is_profiled = ["bool", "Whether Macrobenchmark started a profiler, as it does in one extra run of a test."]
*/
WITH readings AS MATERIALIZED (
  SELECT k.type GLOB '*cooling_device*' AS is_cooling, c.value
  FROM counter_track k
  CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.type GLOB '*thermal_temperature*' OR k.type GLOB '*cooling_device*'
)
SELECT
  (
    SELECT max(debuggable) FROM package_list WHERE package_name = str_split($process, ':', 0)
  ) AS is_debuggable,
  -- Most sensors report thousandths of a degree.
  (
    SELECT avg(iif(value > 1000, value / 1000, value)) FROM readings WHERE NOT is_cooling AND value > 0
  ) AS temperature_c,
  (SELECT max(value) > 0 FROM readings WHERE is_cooling) AS is_throttled,
  (
    SELECT count(DISTINCT name) = 2 FROM slice WHERE name IN ('start profiler', 'measureBlock')
  ) AS is_profiled;
