/* skill
title = "Sections that lost their end"
description = """Sections that are still open while the thread goes on to later frames. Their end \
marker was lost, or the code returned without calling Trace.endSection()."""
*/

/* table sections
[columns]
section = ["text", "The section."]
ts = ["ns", "When it first began without ending."]
*/
SELECT s.name AS section, min(s.ts) AS ts
FROM slice s
CROSS JOIN thread_track k ON k.id = s.track_id
CROSS JOIN app_threads t ON t.utid = k.utid
WHERE s.dur < 0 AND t.is_main AND s.ts <= $end_ts
  -- A frame runs inside one message of the main thread, so two cannot be in one section.
  AND (
    SELECT count(*) FROM (
      SELECT 1 FROM slice c
      WHERE c.track_id = s.track_id AND c.ts > s.ts AND c.name GLOB 'Choreographer#doFrame*'
        AND c.name NOT GLOB '*resynced*'
      LIMIT 2
    )
  ) = 2
GROUP BY s.name
ORDER BY 2
LIMIT 3;
