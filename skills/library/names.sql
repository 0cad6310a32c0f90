-- Each slice name of the app's own threads, and what it stands for.
--   role     'app' for the app's own label; 'phase' or 'detail' as platform_slices.toml says
--   label    the name with its numbers replaced by <n>
--   section  what repeats are grouped by: the label where the numbers are ids, else the name
--   waiting  the activity that the slice marks, if it marks a wait
CREATE OR REPLACE PERFETTO TABLE app_names AS
WITH names AS MATERIALIZED (
  SELECT DISTINCT name FROM app_slices
  WHERE NOT is_platform AND name IS NOT NULL AND NOT (SELECT is_method_trace FROM app_format)
),
described AS MATERIALIZED (
  SELECT
    name,
    coalesce(
      (SELECT max(role) FROM platform_slices WHERE head = substr(name, 1, 3) AND name GLOB pattern),
      (SELECT max(role) FROM platform_slices WHERE head = '' AND name GLOB pattern),
      -- A build plugin that labels every method does so in libraries too.
      iif(name GLOB '[a-z]*.[A-Z]*#[a-zA-Z<]*' AND app_class_origin(name) < 3, 'detail', 'app')
    ) AS role,
    -- There is no regexp_replace: turn each digit into a pair of marks, then join the pairs.
    iif(name GLOB '*[0-9]*', replace(replace(replace(
      replace(replace(replace(replace(replace(replace(replace(replace(replace(name,
        '1', '0'), '2', '0'), '3', '0'), '4', '0'), '5', '0'), '6', '0'), '7', '0'), '8', '0'), '9', '0'),
      '0', char(1, 2)), char(2, 1), ''), char(1, 2), '<n>'), name) AS label
  FROM names
)
SELECT
  name, role, label,
  CASE
    -- The number is part of a class's name or a message's code, and so tells which code ran.
    WHEN role = 'phase' AND name GLOB '*.*' AND name NOT GLOB 'deliverInputEvent*' THEN name
    -- A probe's label stands for one statement.
    WHEN name GLOB 'tp:*' THEN name
    -- `step1` and `step2` are two sections. `row#1`, or one of many, holds an id.
    WHEN role != 'app' OR label GLOB '*#<n>*' OR count(*) OVER (PARTITION BY label) >= 5 THEN label
    ELSE name
  END AS section,
  CASE
    WHEN name = 'binder transaction' THEN 'binder'
    WHEN name GLOB 'monitor contention*' OR name GLOB 'Lock contention on*'
      OR name = 'Contending for pthread mutex' THEN 'lock'
    WHEN name GLOB 'GC: Wait*' OR name GLOB 'WaitForGcToComplete*' OR name GLOB 'Alloc * GC' THEN 'gc'
  END AS waiting
FROM described
ORDER BY name;
