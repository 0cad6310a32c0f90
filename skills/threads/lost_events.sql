/* skill
title = "Sections with lost events"
description = """The main thread's sections during which the kernel lost events. One of those may \
have been the section's end, so that it seems to last until a later section's."""
scene = "main_thread"
needs = ["sections"]
*/

/* table sections
[columns]
section = ["text", "The main thread's section, or its stretches outside any."]
after_ms = ["ms", "Its time after the first loss in it."]

[anchor]
type = "slices"
main_section = "section"

[claim]
cost = "after_ms"
adds = "The kernel lost events in it, perhaps its own end, so {after_ms} of that may be other code's."
*/
WITH cut AS (
  SELECT s.section, s.ts + s.dur - min(l.ts + l.dur) AS after_ns
  FROM app_losses l
  CROSS JOIN app_sections s ON s.is_main AND s.ts < l.ts + l.dur AND s.ts + s.dur > l.ts + l.dur
  GROUP BY s.id
)
SELECT section, min(sum(after_ns), total_ns) / 1e6 AS after_ms
FROM cut JOIN app_main_totals USING (section)
GROUP BY section
HAVING sum(after_ns) >= total_ns / 4
ORDER BY after_ms DESC;
