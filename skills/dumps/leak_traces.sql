/* skill
title = "LeakCanary's leak traces"
description = "What a pasted leak trace shows leaking, and the app's field among those that it suspects."
scene = "memory"
needs = ["leak_trace"]
*/

/* table leaks
[columns]
class = ["text", "The class of the object that should be gone."]
leaked = ["text", "The same, unless the trace is cut short before it."]
instances = ["int", "The traces that have this path."]
retained_bytes = ["bytes", "What only those objects keep alive, if the trace says."]
holder = ["text", "The app's field that should have let go."]
other_holder = ["text", "The first suspect, if none is the app's."]
suspects = ["text", "The references that LeakCanary could not rule out, from the GC root on."]
path = ["text", "All of the references."]
caveat = ["text", "What the trace cannot show."]
advice = ["text", "What to do about it."]

[anchor]
type = "heap_class"
name = "class"
held_by = "suspects"
count = "instances"

[claim]
cost = "retained_bytes"
kind = "leak"
text = """LeakCanary found a leak[ of `{leaked}`][, which retains {retained_bytes}].[ The path from \
the GC root passes `{holder}`.][ It is held through `{other_holder}`.][ {caveat}]"""
suggestion = "{advice}"
*/
WITH RECURSIVE leaks AS MATERIALIZED (
  SELECT
    extract_arg(arg_set_id, 'debug.class') AS leaked,
    count(*) AS instances, sum(extract_arg(arg_set_id, 'debug.retained_bytes')) AS retained_bytes,
    extract_arg(arg_set_id, 'debug.suspects') AS suspects, extract_arg(arg_set_id, 'debug.path') AS path, min(id) AS id
  FROM slice WHERE name = 'leak' AND track_id IN (SELECT id FROM track WHERE name = 'leak traces')
  GROUP BY 1, suspects
  ORDER BY retained_bytes DESC, id
  LIMIT 100
),
fields (id, suspects, place, field) AS (
  SELECT id, suspects, 0, str_split(suspects, char(10), 0) FROM leaks
  UNION ALL
  SELECT id, suspects, place + 1, str_split(suspects, char(10), place + 1) FROM fields WHERE field IS NOT NULL
),
judged AS MATERIALIZED (
  SELECT *, coalesce(app_class_origin(field) = 3 AND field GLOB '*.*', FALSE) AS is_apps,
    coalesce(field GLOB '*.this$*' OR field GLOB '*.val$*' OR field GLOB '*.f$[0-9]*', FALSE) AS is_captured
  FROM fields
),
-- The app's fields lead through its long-lived objects. The last in a row should have let go.
holders AS (
  SELECT f.id, f.field AS holder, min(f.place)
  FROM judged f JOIN judged next ON next.id = f.id AND next.place = f.place + 1
  WHERE f.is_apps AND (NOT next.is_apps OR next.is_captured)
  GROUP BY f.id
)
SELECT
  coalesce(leaked, 'the leaked object') AS class, leaked, instances, retained_bytes, holder,
  iif(holder IS NULL, nullif(str_split(suspects, char(10), 0), ''), NULL) AS other_holder, suspects, path,
  CASE
    WHEN holder IS NOT NULL THEN NULL
    WHEN leaked IS NULL THEN 'The trace is cut short before any suspect field of the app, so it cannot show the line.'
    ELSE 'No suspect is a field of the app, so the trace cannot show a line of it.'
  END AS caveat,
  CASE
    WHEN holder IS NOT NULL THEN 'Clear the reference, or unregister the listener, when the object''s life ends.'
    WHEN leaked IS NULL THEN 'Copy the whole leak trace, down to the object that leaks.'
    ELSE 'If the app handed the object to that code, as a listener or a context, take it back when its screen ends. Otherwise the leak is the library''s or Android''s.'
  END AS advice
FROM leaks LEFT JOIN holders USING (id)
ORDER BY retained_bytes DESC, holder IS NULL, id;
