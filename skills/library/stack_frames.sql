-- Each frame of the trace's call stacks, with its origin as origins.sql ranks it.
CREATE OR REPLACE PERFETTO TABLE app_stack_frames AS
WITH named AS MATERIALIZED (
  SELECT
    f.id, f.symbol_set_id, coalesce(m.name, '') AS module, m.build_id,
    -- A symbol set ends with the function into which the others were inlined.
    coalesce(f.deobfuscated_name, nullif(s.name, ''), f.name, '') AS function
  FROM stack_profile_frame f
  LEFT JOIN stack_profile_mapping m ON m.id = f.mapping
  LEFT JOIN (
    SELECT symbol_set_id, name, max(id) FROM stack_profile_symbol GROUP BY symbol_set_id
  ) s USING (symbol_set_id)
)
SELECT *, app_frame_origin(function, module) AS origin FROM named ORDER BY id;
