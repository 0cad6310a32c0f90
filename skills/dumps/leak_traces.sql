/* skill
title = "LeakCanary's leak traces"
description = "What a pasted leak trace shows leaking, and the app's field among those that it suspects."
scene = "memory"
needs = ["leak_trace"]
*/

/* table leaks
[columns]
class = ["text", "The class of the object that should be gone."]
instances = ["int", "The traces that have this path."]
retained_bytes = ["bytes", "What only those objects keep alive, if the trace says."]
holder = ["text", "The first of the app's fields among the suspects."]
other_holder = ["text", "The first suspect, if none is the app's."]
suspects = ["text", "The references that LeakCanary could not rule out, from the GC root on."]
path = ["text", "All of the references."]
advice = ["text", "What to do about it."]

[anchor]
type = "heap_class"
name = "class"
held_by = "suspects"
count = "instances"

[claim]
cost = "retained_bytes"
kind = "leak"
text = """LeakCanary found that `{class}` cannot be collected[, with {retained_bytes} retained].[ \
The path from the GC root passes `{holder}`.][ It is held through `{other_holder}`. No suspect is \
a field of the app, so the trace cannot show a line of it.]"""
suggestion = "{advice}"
*/
WITH RECURSIVE leaks AS MATERIALIZED (
  SELECT
    coalesce(extract_arg(arg_set_id, 'debug.class'), 'an object past the end of this trace') AS class,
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
holders AS (
  SELECT id, field AS holder, min(place) FROM fields WHERE app_class_origin(field) = 3 AND field GLOB '*.*' GROUP BY id
)
SELECT
  class, instances, retained_bytes, holder,
  iif(holder IS NULL, str_split(suspects, char(10), 0), NULL) AS other_holder, suspects, path,
  iif(
    holder IS NULL,
    'If the app handed the object to that code, as a listener or a context, take it back when its screen ends. Otherwise the leak is the library''s or Android''s.',
    'Clear the reference, or unregister the listener, when the object''s life ends.'
  ) AS advice
FROM leaks LEFT JOIN holders USING (id)
ORDER BY retained_bytes DESC, holder IS NULL, id;
