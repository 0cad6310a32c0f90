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
outer_holder = ["text", "A field that leads to that one on the way to another of them."]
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
retained.[ The path from the GC root passes `{holder}`.][ For some, it first passes \
`{outer_holder}`.]"""
suggestion = "Clear the reference, or unregister the listener, in onDestroy."
*/
WITH each AS MATERIALIZED (
  SELECT keeper_id AS id, sum(size) AS size, app_heap_holder(keeper_id) AS holder
  FROM app_heap_parts WHERE is_leak GROUP BY keeper_id
),
by_holder AS (
  SELECT t.name AS class, count(*) AS instances, sum(each.size) AS retained_bytes, holder, min(each.id) AS id
  FROM each CROSS JOIN app_heap_objects o USING (id) CROSS JOIN app_heap_types t ON t.id = o.type_id
  GROUP BY t.name, holder
  ORDER BY retained_bytes DESC, class
  LIMIT 20
),
paths AS MATERIALIZED (SELECT *, app_heap_path(id) AS path FROM by_holder),
-- Where one's path passes another's holder, clearing that field frees both: they are one leak.
joined AS MATERIALIZED (
  SELECT p.*, min(coalesce(o.holder, p.holder)) AS shared, coalesce(o.path, p.path) AS shared_path
  FROM paths p
  LEFT JOIN paths o ON o.class = p.class AND o.holder != p.holder
    AND instr(p.path || char(10), char(10) || o.holder || char(10))
  GROUP BY p.id
)
SELECT
  class, sum(instances) AS instances, iif(sum(instances) = 1, 'instance', 'instances') AS noun,
  sum(retained_bytes) AS retained_bytes, shared AS holder,
  min(nullif(holder, shared)) AS outer_holder, shared_path AS path
FROM joined
GROUP BY class, shared
ORDER BY 4 DESC, class;
