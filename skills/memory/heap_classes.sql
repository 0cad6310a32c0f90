/* skill
title = "Java heap by class"
description = """Instances by class: those of the app that multiplied between two dumps, copies of \
what should be one shared object, and bitmaps and the like that none of the app's fields holds."""
scene = "memory"
needs = ["heap_dump"]

[parameters.instances]
type = "int"
default = 100
description = "An app's class that doubles and gains this many is a finding; a tenth of it for clients and pools."
source = "Our choice: more than a screen of list items."

[parameters.native_mib]
type = "float"
default = 32.0
description = "This much native memory behind one class is a finding."
source = "Four full-screen bitmaps at 1080p."
*/

/* table classes
[columns]
class = ["text", "The class."]
instances = ["int", "Its reachable instances in the last dump."]
first_instances = ["int", "Those in the first dump, if there are several."]
size_bytes = ["bytes", "Their own size, with their native memory."]
holder = ["text", "For a finding, the field that holds the largest or the last."]
path = ["text", "The fields from a GC root to that instance."]
kind = ["text", "Why it is a finding, unless another skill has claimed these objects."]
why = ["text", "The same in words."]

[anchor]
type = "heap_class"
name = "class"
held_by = "path"
count = "instances"

[claim]
when = "kind"
cost = "size_bytes"
kind = "{kind}"
text = "The heap holds {instances} of `{class}`, {size_bytes} in all[, one through `{holder}`]. {why}"
suggestion = "Share one instance, release them when done, or decode images at the size that is shown."
limit = 3
*/
WITH dumps AS MATERIALIZED (
  SELECT min(graph_sample_ts) AS first_ts, max(graph_sample_ts) AS last_ts FROM heap_graph_object
  WHERE upid = $upid AND graph_sample_ts <= $end_ts
),
at_first AS MATERIALIZED (
  SELECT name, count(*) AS n
  FROM dumps CROSS JOIN heap_graph_object o CROSS JOIN app_heap_types t ON t.id = o.type_id
  WHERE first_ts < last_ts AND upid = $upid AND graph_sample_ts = first_ts AND reachable
  GROUP BY name
),
claimed AS MATERIALIZED (
  SELECT keeper_id FROM app_heap_parts WHERE keeper_id IS NOT NULL GROUP BY keeper_id
  HAVING max(is_leak) OR sum(size) >= max(1 << 20, 0.05 * (SELECT sum(size) FROM app_heap_parts))
),
classes AS (
  SELECT
    t.name AS class, t.is_app, sum(objects) AS instances, sum(size) AS size_bytes,
    total(native_size) FILTER (WHERE keeper_id IS NULL) AS loose_native,
    2 * total(objects) FILTER (WHERE keeper_id IN claimed) > sum(objects) AS is_claimed,
    max(largest) % (1 << 28) AS id
  FROM app_heap_parts h CROSS JOIN app_heap_types t ON t.id = h.type_id
  GROUP BY t.name
),
judged AS (
  SELECT
    classes.*, iif(first_ts < last_ts, coalesce(n, 0), NULL) AS first_instances,
    CASE
      WHEN loose_native >= $native_mib * (1 << 20) THEN 'native_backed'
      WHEN is_claimed THEN NULL
      WHEN instances >= $instances / 10 AND class IN (
        'okhttp3.ConnectionPool', 'retrofit2.Retrofit', 'com.google.gson.Gson', 'android.webkit.WebView',
        'com.fasterxml.jackson.databind.ObjectMapper', 'androidx.room.InvalidationTracker',
        'androidx.media3.exoplayer.ExoPlayerImpl', 'android.media.MediaPlayer'
      ) THEN 'duplicates'
      WHEN is_app AND first_ts < last_ts AND instances - coalesce(n, 0) >= max($instances, coalesce(n, 0))
        THEN 'growth'
    END AS kind
  FROM dumps, classes LEFT JOIN at_first ON name = class
  ORDER BY kind IS NULL, size_bytes DESC, class
  LIMIT 25
)
SELECT
  class, instances, first_instances, size_bytes,
  iif(kind IS NULL, NULL, app_heap_holder(id)) AS holder, iif(kind IS NULL, NULL, app_heap_path(id)) AS path,
  kind,
  CASE kind
    WHEN 'native_backed' THEN 'Most of that is native memory, which the Java heap''s limit does not count.'
    WHEN 'duplicates' THEN 'Each is costly, and is meant to be shared.'
    WHEN 'growth' THEN 'The first dump had ' || first_instances || '.'
  END AS why
FROM judged;
