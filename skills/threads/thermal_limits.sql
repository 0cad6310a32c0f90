/* skill
title = "Thermal and frequency limits"
description = "CPUs whose clock was capped below the highest cap or clock seen, cooling devices that were on, and temperatures."
scene = "threads"
needs = ["sched"]
*/

/* table limits
[columns]
name = ["text", "The counter."]
lowest = ["float", "Its lowest value: kHz, a cooling step, or thousandths of a degree Celsius."]
highest = ["float", "Its highest."]
is_limiting = ["bool", "Whether it shows that the device was being held back."]
*/
WITH ranges AS (
  SELECT k.name, extract_arg(k.dimension_arg_set_id, 'cpu') AS cpu, min(c.value) AS lowest, max(c.value) AS highest
  FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
  WHERE (k.name GLOB '*Max Freq*' OR k.name GLOB '*Cooling Device' OR k.name GLOB '* Temperature') AND c.ts <= $end_ts
  GROUP BY k.id
)
SELECT
  name, lowest, highest,
  CASE
    WHEN name GLOB '*Max Freq*' THEN lowest < max(highest, coalesce((SELECT top_khz FROM app_cpus WHERE cpu = r.cpu), 0))
    ELSE name GLOB '*Cooling Device' AND highest > 0
  END AS is_limiting
FROM ranges r
ORDER BY is_limiting DESC, name
LIMIT 30;
