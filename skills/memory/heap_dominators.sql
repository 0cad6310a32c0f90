/* skill
title = "What holds the Java heap"
description = """The app's fields by the memory that only they keep alive: static collections, \
caches, listeners. Native memory, such as a bitmap's pixels, counts where the dump has it."""
scene = "memory"
needs = ["heap_dump"]

[parameters.retained_mib]
type = "float"
default = 1.0
description = "A field that retains this much, and a twentieth of the heap, is a finding."
source = "Our choice: the size from which a native allocation is a finding."
*/

/* table fields
[columns]
field = ["text", "The app's field."]
retained_bytes = ["bytes", "What would be freed if it were cleared, leaked components apart."]
share_percent = ["percent", "That as a share of the reachable heap."]
objects = ["int", "The objects that this is made of."]
class = ["text", "The class with most of those bytes."]
instances = ["int", "Its instances among them."]
class_bytes = ["bytes", "Their size."]
path = ["text", "The fields from a GC root to this one."]
is_finding = ["bool", "Whether it passes the threshold."]

[anchor]
type = "heap_class"
name = "class"
held_by = "path"
count = "instances"

[claim]
when = "is_finding"
cost = "retained_bytes"
kind = "retained"
text = """`{field}` keeps {retained_bytes} alive, {share_percent} of the heap. Of that, \
{class_bytes} is in {instances} of `{class}`."""
suggestion = "Bound the collection or the cache, or clear the field when its content is no longer shown."
limit = 4
*/
WITH parts AS MATERIALIZED (
  SELECT keeper_id, type_id, objects, size FROM app_heap_parts WHERE keeper_id IS NOT NULL AND NOT is_leak
),
keepers AS MATERIALIZED (
  SELECT keeper_id, app_heap_field(keeper_id) AS field, sum(size) AS kept FROM parts GROUP BY keeper_id
),
classes AS (
  SELECT field, type_id, sum(objects) AS objects, sum(size) AS size, max(kept), keeper_id
  FROM parts JOIN keepers USING (keeper_id)
  GROUP BY field, type_id
),
fields AS (
  SELECT
    field, sum(size) AS retained_bytes, 100.0 * sum(size) / (SELECT sum(size) FROM app_heap_parts) AS share_percent,
    sum(objects) AS all_objects, max(size) AS class_bytes, objects AS instances, type_id, keeper_id
  FROM classes
  -- A class's own object also leads to its loader, which is not the app's doing.
  WHERE field NOT GLOB 'java.lang.Class.*' AND field NOT GLOB '*.$class*' AND field NOT GLOB '*.shadow$*'
  GROUP BY field
  ORDER BY retained_bytes DESC, field
  LIMIT 15
)
SELECT
  field, retained_bytes, share_percent, all_objects AS objects, t.name AS class, instances, class_bytes,
  app_heap_path(keeper_id) AS path,
  retained_bytes >= $retained_mib * (1 << 20) AND share_percent >= 5 AS is_finding
FROM fields CROSS JOIN app_heap_types t ON t.id = type_id
ORDER BY retained_bytes DESC, field;

/* table heap
[columns]
java_heap_bytes = ["bytes", "The strongly reachable objects, with their native memory."]
objects = ["int", "All objects in the dump."]

[figures]
java_heap_bytes = "Reachable Java heap"
objects = "Objects dumped"
*/
SELECT sum(size) AS java_heap_bytes, (SELECT count(*) FROM app_heap_objects) AS objects FROM app_heap_parts;
