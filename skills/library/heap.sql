-- The app's last Java heap dump: what is strongly reachable, by which path, and who is to blame.

INCLUDE PERFETTO MODULE graphs.dominator_tree;
INCLUDE PERFETTO MODULE graphs.search;

--   base  the framework's class that gives its instances a life cycle
CREATE OR REPLACE PERFETTO TABLE app_heap_types AS
WITH RECURSIVE named AS MATERIALIZED (
  SELECT
    id, superclass_id, coalesce(deobfuscated_name, name) AS name,
    -- A static field belongs to the class's own object.
    rtrim(replace(coalesce(deobfuscated_name, name), 'java.lang.Class<', ''), '>') AS owner
  FROM heap_graph_class
),
family (id, base) AS (
  SELECT id, name FROM named WHERE name IN ('android.app.Activity', 'android.app.Service')
  UNION
  SELECT n.id, f.base FROM family f JOIN named n ON n.superclass_id = f.id AND n.name = n.owner
)
SELECT *, is_app AND name NOT GLOB '*]' AS has_app_fields
FROM (SELECT id, name, owner, base, app_class_origin(owner) = 3 AS is_app FROM named LEFT JOIN family USING (id) LIMIT -1)
ORDER BY id;

CREATE OR REPLACE PERFETTO TABLE app_heap_objects AS
SELECT id, type_id, self_size + native_size AS size, native_size, root_type
FROM heap_graph_object
-- An object that is referred to, but was not dumped, has a size of -1.
WHERE upid = $upid AND self_size >= 0 AND graph_sample_ts = (
  SELECT max(graph_sample_ts) FROM heap_graph_object WHERE upid = $upid AND graph_sample_ts <= $end_ts
)
ORDER BY id;

-- Strong references. Those from an array have no field.
CREATE OR REPLACE PERFETTO TABLE app_heap_references AS
SELECT owner_id, owned_id, coalesce(deobfuscated_field_name, field_name) AS field
FROM heap_graph_reference r
WHERE r.owned_id IS NOT NULL AND +r.field_name IS NOT 'java.lang.ref.Reference.referent'
  AND r.owner_id BETWEEN (SELECT min(id) FROM app_heap_objects) AND (SELECT max(id) FROM app_heap_objects)
ORDER BY owner_id;

-- The same, and one from a made-up object to each GC root.
CREATE OR REPLACE PERFETTO VIEW app_heap_edges AS
SELECT owner_id AS source_node_id, owned_id AS dest_node_id FROM app_heap_references
UNION ALL
SELECT (SELECT coalesce(max(id), 0) + 1 FROM heap_graph_object), id FROM app_heap_objects WHERE root_type IS NOT NULL;

CREATE OR REPLACE PERFETTO TABLE app_heap_paths AS
SELECT node_id, parent_node_id
FROM graph_reachable_bfs!(app_heap_edges, (SELECT coalesce(max(id), 0) + 1 AS node_id FROM heap_graph_object))
ORDER BY node_id;

--   parent_id     the object before it on a shortest path from a root
--   idom_id       the nearest object that every path to it passes
--   in_app_field  that object before it is one of the app's, and no array
CREATE OR REPLACE PERFETTO TABLE app_heap_tree AS
WITH made_up (id) AS MATERIALIZED (SELECT coalesce(max(id), 0) + 1 FROM heap_graph_object),
holders AS MATERIALIZED (
  SELECT id FROM app_heap_objects WHERE +type_id IN (SELECT id FROM app_heap_types WHERE has_app_fields)
)
SELECT
  o.id, o.type_id, o.size, o.native_size,
  nullif(b.parent_node_id, (SELECT id FROM made_up)) AS parent_id,
  -- The framework holds a living activity too.
  +b.parent_node_id IN holders AND +o.type_id NOT IN (SELECT id FROM app_heap_types WHERE base IS NOT NULL) AS in_app_field,
  nullif(d.dominator_node_id, (SELECT id FROM made_up)) AS idom_id
FROM graph_dominator_tree!(app_heap_edges, (SELECT id FROM made_up)) d
CROSS JOIN app_heap_objects o ON o.id = d.node_id
CROSS JOIN app_heap_paths b ON b.node_id = o.id
ORDER BY o.id;

-- A heap graph has no primitive fields, so `mDestroyed` cannot be read. But ActivityThread has a record
-- of each activity that lives, and a map of its services.
CREATE OR REPLACE PERFETTO TABLE app_heap_leaks AS
WITH RECURSIVE registered (id, hops) AS (
  SELECT r.owned_id, iif(r.field GLOB '*mServices', 3, 0)
  FROM (SELECT * FROM app_heap_types WHERE name GLOB 'android.app.ActivityThread*') t
  CROSS JOIN app_heap_objects o ON o.type_id = t.id
  CROSS JOIN app_heap_tree reached ON reached.id = o.id
  CROSS JOIN app_heap_references r ON r.owner_id = o.id
  WHERE +t.name = 'android.app.ActivityThread' AND +r.field GLOB '*mServices'
    OR +t.name GLOB '*$ActivityClientRecord' AND +r.field GLOB '*activity'
  UNION
  SELECT r.owned_id, hops - 1
  FROM registered g
  CROSS JOIN app_heap_objects o USING (id)
  CROSS JOIN app_heap_types t ON t.id = o.type_id AND t.base IS NULL
  CROSS JOIN app_heap_references r ON r.owner_id = o.id
  WHERE hops > 0
)
SELECT id FROM app_heap_tree
WHERE +type_id IN (SELECT id FROM app_heap_types WHERE base IS NOT NULL) AND +id NOT IN (SELECT id FROM registered);

-- The field that leads to an object, as `a.b.Class.field`. An array's element has none.
CREATE OR REPLACE PERFETTO FUNCTION app_heap_field(object_id LONG) RETURNS STRING AS
SELECT r.field
FROM app_heap_tree o
CROSS JOIN app_heap_objects p ON p.id = o.parent_id
CROSS JOIN app_heap_types t ON t.id = p.type_id AND +t.name NOT GLOB '*]'
CROSS JOIN app_heap_references r ON r.owner_id = p.id AND +r.owned_id = o.id
WHERE o.id = $object_id
LIMIT 1;

-- Those fields from a GC root on, one to a line, and each once.
CREATE OR REPLACE PERFETTO FUNCTION app_heap_path(object_id LONG) RETURNS STRING AS
WITH RECURSIVE path (id, height) AS (
  SELECT $object_id, 0
  UNION ALL
  SELECT o.parent_id, height + 1 FROM path CROSS JOIN app_heap_tree o USING (id) WHERE height < 2000
)
SELECT group_concat(field, char(10))
FROM (
  SELECT app_heap_field(id) AS field FROM path WHERE id IS NOT NULL GROUP BY 1 ORDER BY max(height) DESC
);

-- The one of them to name: the first of the app's, or else the first.
CREATE OR REPLACE PERFETTO FUNCTION app_heap_holder(object_id LONG) RETURNS STRING AS
WITH RECURSIVE path (id, height) AS (
  SELECT $object_id, 0
  UNION ALL
  SELECT o.parent_id, height + 1 FROM path CROSS JOIN app_heap_tree o USING (id) WHERE height < 2000
)
SELECT field FROM (SELECT app_heap_field(id) AS field, height FROM path WHERE id IS NOT NULL)
WHERE field IS NOT NULL ORDER BY app_class_origin(field) DESC, height DESC LIMIT 1;
