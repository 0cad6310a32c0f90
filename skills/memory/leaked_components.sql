/* skill
title = "Leaked activities and services"
description = """Those that a heap dump shows strongly reachable although the framework has let go \
of them, with the shortest path that holds them."""
scene = "memory"
needs = ["heap_dump"]
*/

/* table leaks
[columns]
class = ["text", "The activity or service."]
instances = ["int", "Its leaked instances."]
noun = ["text", "`instance` or `instances`."]
retained_bytes = ["bytes", "What only they keep alive, native memory included."]
holder = ["text", "The first of the app's fields on the path."]
path = ["text", "The fields from a GC root to one of them."]

[anchor]
type = "heap_class"
name = "class"
held_by = "path"
count = "instances"

[claim]
cost = "retained_bytes"
kind = "leak"
text = """{instances} destroyed {noun} of `{class}` cannot be collected, with {retained_bytes} \
retained.[ The path from the GC root passes `{holder}`.]"""
suggestion = "Clear the reference, or unregister the listener, in onDestroy."
*/
WITH each AS MATERIALIZED (
  SELECT keeper_id AS id, sum(size) AS size, app_heap_holder(keeper_id) AS holder
  FROM app_heap WHERE is_leak GROUP BY keeper_id
),
leaks AS (
  SELECT t.name AS class, count(*) AS instances, sum(each.size) AS retained_bytes, holder, min(each.id) AS id
  FROM each CROSS JOIN app_heap_objects o USING (id) CROSS JOIN app_heap_types t ON t.id = o.type_id
  GROUP BY t.name, holder
  ORDER BY retained_bytes DESC, class
  LIMIT 20
)
SELECT
  class, instances, iif(instances = 1, 'instance', 'instances') AS noun, retained_bytes, holder,
  app_heap_path(id) AS path
FROM leaks;
