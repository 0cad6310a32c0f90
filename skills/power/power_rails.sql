/* skill
title = "Power rails and battery"
description = "The whole device's energy by rail, and the battery's drain. Neither is the app's alone."
scene = "power"
needs = ["rails"]
*/

/* table rails
[columns]
rail = ["text", "The rail."]
energy_mj = ["float", "The energy through it, in millijoules."]
rail_mw = ["int", "Its mean power, in milliwatts."]
device_mw = ["int", "That of all rails together."]

[figures]
device_mw = "Device power, mW"
rail_mw = "Of that, {rail}"
*/
WITH rails AS (
  -- A rail counts microjoules since boot.
  SELECT replace(k.name, 'power.rails.', '') AS rail, max(value) - min(value) AS uj, max(ts) - min(ts) AS ns
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.type = 'power_rails' AND ts BETWEEN $start_ts AND $end_ts
  GROUP BY k.id
  HAVING ns > 0
)
SELECT rail, uj / 1e3 AS energy_mj, round(1e6 * uj / ns) AS rail_mw, round(sum(1e6 * uj / ns) OVER ()) AS device_mw
FROM rails
ORDER BY uj DESC, rail;

/* table battery
[columns]
drained_mah = ["float", "The fall of the battery's charge, in mAh; empty if it did not fall."]

[figures]
drained_mah = "Battery drained, mAh"
*/
SELECT nullif(max(0, -sum(step) / 1e3), 0) AS drained_mah
FROM (
  SELECT value - lag(value) OVER (PARTITION BY k.id ORDER BY ts) AS step
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  -- A device with several batteries puts the name of each in the middle.
  WHERE k.name GLOB 'batt.*charge_uah' AND ts BETWEEN $start_ts AND $end_ts
);
