-- Who is to blame for each object of the heap dump. The engine walks a graph ten times as fast as
-- a recursive query does, so each step here is one walk down the dominator tree.

INCLUDE PERFETTO MODULE graphs.search;

-- The objects that are blamed for all that only they keep alive: leaked components, and what the app's
-- fields first lead to. Where that is another of the app's objects, its own fields say more, if they
-- hold a collection, an array, a bitmap or the head of a linked list.
CREATE OR REPLACE PERFETTO TABLE app_heap_keepers AS
WITH made_up (id) AS MATERIALIZED (SELECT coalesce(max(id), 0) + 1 FROM heap_graph_object),
held AS MATERIALIZED (
  SELECT o.id, o.type_id, o.idom_id, i.in_app_field AS is_nested, o.idom_id = o.parent_id AS is_direct, i.type_id = o.type_id AS is_link
  FROM app_heap_tree o LEFT JOIN app_heap_tree i ON i.id = o.idom_id
  WHERE o.in_app_field = 1
),
steps AS (
  SELECT coalesce(idom_id, (SELECT id FROM made_up)) AS source_node_id, id AS dest_node_id
  FROM app_heap_tree
  WHERE in_app_field = 0 AND (+idom_id IN (SELECT id FROM held UNION ALL SELECT id FROM app_heap_leaks)) IS NOT TRUE
  UNION ALL
  SELECT coalesce(idom_id, (SELECT id FROM made_up)), id FROM held
  WHERE (is_nested IS NOT TRUE OR is_direct AND NOT is_link) AND (idom_id IN app_heap_leaks) IS NOT TRUE
),
telling AS MATERIALIZED (
  SELECT id FROM held
  WHERE is_nested IS NOT TRUE OR type_id NOT IN (SELECT id FROM app_heap_types WHERE has_app_fields)
    OR id IN (SELECT idom_id FROM held WHERE is_link)
)
SELECT node_id AS id FROM graph_reachable_dfs!(steps, (SELECT id AS node_id FROM made_up)) WHERE +node_id IN telling
UNION SELECT id FROM app_heap_leaks;

-- The objects in an order in which each keeper is followed by all that is its own. One more made-up
-- object stands for having no keeper.
CREATE OR REPLACE PERFETTO TABLE app_heap_order AS
WITH made_up (id) AS MATERIALIZED (SELECT coalesce(max(id), 0) + 1 FROM heap_graph_object),
steps AS (
  SELECT
    iif(+id IN app_heap_keepers, (SELECT id FROM made_up), coalesce(idom_id, (SELECT id + 1 FROM made_up))) AS source_node_id,
    id AS dest_node_id
  FROM app_heap_tree
  UNION ALL SELECT id, id + 1 FROM made_up
)
SELECT node_id AS id, parent_node_id = (SELECT id FROM made_up) AS is_keeper
FROM graph_reachable_dfs!(steps, (SELECT id AS node_id FROM made_up));

-- Gives each reachable object to at most one `keeper_id`, so that no byte counts twice.
CREATE OR REPLACE PERFETTO TABLE app_heap AS
WITH runs AS MATERIALIZED (
  SELECT
    _auto_id AS first, lead(_auto_id, 1, 1 << 31) OVER (ORDER BY _auto_id) AS next,
    iif(+id IN app_heap_keepers, id, NULL) AS keeper_id, +id IN app_heap_leaks AS is_leak
  FROM app_heap_order WHERE is_keeper = 1
)
SELECT o.id, o.type_id, o.size, o.native_size, r.keeper_id, r.is_leak
FROM runs r
CROSS JOIN app_heap_order n ON n._auto_id >= r.first AND n._auto_id < r.next
CROSS JOIN app_heap_tree o ON o.id = n.id;

-- The same, by keeper and class.
--   largest  the size of the largest or last of them, times 2^28, plus its id
CREATE OR REPLACE PERFETTO TABLE app_heap_parts AS
SELECT
  keeper_id, type_id, is_leak, count(*) AS objects, sum(size) AS size, sum(native_size) AS native_size,
  max(size * (1 << 28) + id) AS largest
FROM app_heap
GROUP BY +keeper_id, +type_id;
