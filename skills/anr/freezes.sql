/* skill
title = "Freezes"
description = """The times, outside a launch, in which the main thread handled nothing else for \
700 ms or more, which Android vitals calls frozen; and what the longest was made of."""
scene = "anr"
needs = ["sched"]
*/

/* table freezes
[columns]
ts = ["ns", "Its start."]
freeze_ms = ["ms", "Its length."]
is_open = ["bool", "Whether it outlasted the recording."]

[figures]
freeze_ms = "Longest freeze"
*/
SELECT ts, dur / 1e6 AS freeze_ms, is_open FROM app_freezes ORDER BY dur DESC LIMIT 20;

/* table longest
[columns]
cause = ["text", "A section, or the time outside any."]
activity = ["text", "What the main thread did there."]
part_ms = ["ms", "For how long."]
freeze_ms = ["ms", "The whole freeze."]
*/
SELECT m.section AS cause, m.activity, sum(m.dur) / 1e6 AS part_ms, f.dur / 1e6 AS freeze_ms
FROM (SELECT * FROM app_freezes ORDER BY dur DESC LIMIT 1) f
CROSS JOIN app_main_moments m ON m.ts BETWEEN f.ts AND f.ts + f.dur - 1
GROUP BY 1, 2
ORDER BY part_ms DESC
LIMIT 20;
