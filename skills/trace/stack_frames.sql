/* skill
title = "Stack frames"
description = "The frames of call stacks, innermost first, with inlined functions as frames."

[parameters.callsites]
type = "ids"
optional = true
description = "Rows of `stack_profile_callsite`."

[parameters.calls]
type = "ids"
optional = true
description = "Or slices of a method trace, each of which is a stack with those around it."
*/

/* table frames
[columns]
stack_id = ["int", "The callsite or the slice."]
function = ["text", "The function, as the trace spells it."]
module = ["text", "The library or dex file."]
build_id = ["text", "The module's build id."]
file = ["text", "The source file, where the trace was symbolized."]
line = ["int", "The line in it."]
origin = ["text", "Whose code it is, by its name: app, library, platform or runtime."]
*/
WITH RECURSIVE chain (stack_id, parent_id, frame_id, height) AS (
  SELECT id, parent_id, frame_id, 0 FROM stack_profile_callsite WHERE id IN ($callsites)
  UNION ALL
  SELECT stack_id, c.parent_id, c.frame_id, height + 1
  FROM chain
  CROSS JOIN stack_profile_callsite c ON c.id = chain.parent_id
  WHERE height < 200
),
calls (stack_id, parent_id, name, height) AS (
  SELECT id, parent_id, coalesce(name, ''), 0 FROM slice WHERE id IN ($calls)
  UNION ALL
  SELECT calls.stack_id, s.parent_id, coalesce(s.name, ''), height + 1
  FROM calls
  CROSS JOIN slice s ON s.id = calls.parent_id
  WHERE height < 200
),
frames AS MATERIALIZED (
  SELECT
    stack_id, height, s.id AS turn, f.function AS outer_function, f.origin, f.module, f.build_id,
    iif(f.function = r.deobfuscated_name, f.function, coalesce(nullif(s.name, ''), f.function)) AS function,
    s.source_file, s.line_number
  FROM chain
  CROSS JOIN app_stack_frames f ON f.id = chain.frame_id
  CROSS JOIN stack_profile_frame r ON r.id = f.id
  LEFT JOIN stack_profile_symbol s ON s.symbol_set_id = f.symbol_set_id
  UNION ALL
  SELECT stack_id, height, 0, NULL, NULL, '', NULL, replace(str_split(name, ': (', 0), '/', '.') || substr(name, length(str_split(name, ': (', 0)) + 1), NULL, NULL
  FROM calls
),
origins AS MATERIALIZED (
  SELECT function, module, app_frame_origin(function, module) AS rank
  FROM (SELECT DISTINCT function, module FROM frames WHERE function IS NOT outer_function)
)
SELECT
  stack_id, function, nullif(module, '') AS module, nullif(build_id, '') AS build_id,
  nullif(source_file, '') AS file, nullif(line_number, 0) AS line,
  str_split('runtime platform library app', ' ', iif(function IS outer_function, origin, rank)) AS origin
FROM frames LEFT JOIN origins USING (function, module)
ORDER BY stack_id, height, turn;
