/* skill
title = "GPU counters"
description = "Each of the GPU's counters, for the whole device."
scene = "power"
needs = ["gpu_counters"]
*/

/* table counters
[columns]
counter = ["text", "The counter, as the driver names it."]
samples = ["int", "Its values."]
gpu_mean = ["float", "Their mean."]
gpu_peak = ["float", "The highest."]

[figures]
gpu_mean = "Mean of {counter}"
gpu_peak = "Peak of {counter}"
*/
SELECT k.name AS counter, count(*) AS samples, avg(value) AS gpu_mean, max(value) AS gpu_peak
FROM counter_track k CROSS JOIN counter c ON c.track_id = k.id
WHERE k.type = 'gpu_counter' AND ts BETWEEN $start_ts AND $end_ts
GROUP BY k.id
-- Load and stalls say more than a mix of operations.
ORDER BY k.name GLOB '*[Uu]tiliz*' OR k.name GLOB '*[Bb]usy*' DESC, k.name GLOB '*[Ss]tall*' DESC, k.name;
