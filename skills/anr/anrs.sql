/* skill
title = "ANRs"
description = "The ANRs that the system reported for the app, with what the main thread was in just before."
scene = "anr"
needs = ["sched"]
*/

/* table anrs
[columns]
ts = ["ns", "When it was reported."]
reason = ["text", "The system's reason."]
section = ["text", "What the main thread spent most of the five seconds before in."]
*/
SELECT
  ts, reason,
  (
    SELECT section FROM app_main_moments m
    WHERE m.ts < a.ts AND m.ts + m.dur > a.ts - 5e9
    GROUP BY section ORDER BY sum(m.dur) DESC
  ) AS section
FROM app_anrs a;
