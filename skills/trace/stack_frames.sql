/* skill
title = "Stack frames"
description = "The frames of call stacks, innermost first, with inlined functions as frames."

[parameters.callsites]
type = "ids"
description = "Rows of `stack_profile_callsite`."
*/

/* table frames
[columns]
callsite_id = ["int", "The stack."]
function = ["text", "The function, as the trace spells it."]
module = ["text", "The library or dex file."]
build_id = ["text", "The module's build id."]
file = ["text", "The source file, where the trace was symbolized."]
line = ["int", "The line in it."]
*/
WITH RECURSIVE chain (leaf_id, parent_id, frame_id, height) AS (
  SELECT id, parent_id, frame_id, 0 FROM stack_profile_callsite WHERE id IN ($callsites)
  UNION ALL
  SELECT leaf_id, c.parent_id, c.frame_id, height + 1
  FROM chain
  CROSS JOIN stack_profile_callsite c ON c.id = chain.parent_id
  WHERE height < 150
)
SELECT
  leaf_id AS callsite_id,
  coalesce(f.deobfuscated_name, nullif(s.name, ''), f.name, '') AS function,
  nullif(m.name, '') AS module,
  nullif(m.build_id, '') AS build_id,
  nullif(s.source_file, '') AS file,
  nullif(s.line_number, 0) AS line
FROM chain
CROSS JOIN stack_profile_frame f ON f.id = chain.frame_id
LEFT JOIN stack_profile_mapping m ON m.id = f.mapping
LEFT JOIN stack_profile_symbol s ON s.symbol_set_id = f.symbol_set_id
ORDER BY leaf_id, height, s.id;
