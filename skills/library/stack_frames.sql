-- Each frame of the trace's call stacks, with its origin as origins.sql ranks it.
CREATE OR REPLACE PERFETTO TABLE app_stack_frames AS
WITH named AS MATERIALIZED (
  SELECT
    f.id, f.symbol_set_id, coalesce(m.name, '') AS module, m.build_id,
    -- A symbol set ends with the function into which the others were inlined.
    coalesce(f.deobfuscated_name, nullif(s.name, ''), f.name, '') AS function,
    -- Google's closed libraries have obfuscated classes, but put their own name for the file.
    s.source_file GLOB '*com.google.*@*' OR s.source_file GLOB 'chromium-*' AS is_googles
  FROM stack_profile_frame f
  LEFT JOIN stack_profile_mapping m ON m.id = f.mapping
  LEFT JOIN (
    SELECT symbol_set_id, name, source_file, max(id) FROM stack_profile_symbol GROUP BY symbol_set_id
  ) s USING (symbol_set_id)
)
SELECT id, symbol_set_id, module, build_id, function, min(app_frame_origin(function, module), iif(is_googles, 2, 3)) AS origin
FROM named ORDER BY id;
