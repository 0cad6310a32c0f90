/* skill
title = "Garbage collection"
description = """Collections, pauses and the allocation rate. With no allocation profile, the \
section that was running when the heap grew, or when collections began, is the best lead."""
scene = "memory"
needs = ["collections"]

[parameters.collections]
type = "int"
default = 5
description = "This many collections, at one every other second or more, are a finding."
source = "Our choice: a launch has up to three, and an idle app has none."
*/

/* table collections
[columns]
collections = ["int", "The collections."]
gc_ms = ["ms", "Their time, most of it beside the app's threads."]
main_thread_wait_ms = ["ms", "Time for which the main thread waited for one. Its sections count that."]
allocated_per_second_bytes = ["bytes", "The rises of the Java heap's size, for each second."]

[figures]
collections = "Garbage collections"
*/
SELECT
  count(*) AS collections, sum(dur) / 1e6 AS gc_ms,
  (
    SELECT total(m.dur) / 1e6 FROM app_moments m
    WHERE m.activity = 'gc' AND m.utid IN (SELECT utid FROM app_threads WHERE is_main)
  ) AS main_thread_wait_ms,
  (SELECT sum(step) * 1e9 / max(1, $end_ts - $start_ts) FROM app_memory WHERE what = 'Java heap' AND step > 0)
    AS allocated_per_second_bytes
FROM app_collections;

/* table sections
[columns]
section = ["text", "The section; `<n>` stands for an id."]
on_main = ["bool", "Whether it ran on the main thread."]
sign = ["text", "What points at it."]
share_percent = ["percent", "How much of that fell to it."]
collections = ["int", "All of the app's collections."]
gc_ms = ["ms", "Their time."]
is_finding = ["bool", "Whether there are enough collections, and it has the largest share, and over a third."]

[anchor]
type = "slices"
group = "section"
on_main = "on_main"

[claim]
when = "is_finding"
cost = "gc_ms"
cost_kind = "thread_time"
kind = "gc"
text = """The app collected garbage {collections} times, for {gc_ms} in all. `{section}` was running \
for {share_percent} of {sign}."""
suggestion = """Allocate less here: reuse objects, and build strings in one StringBuilder. \
A heap profile of Java allocations names the statement."""
*/
WITH whole AS (
  SELECT count(*) AS collections, sum(dur) / 1e6 AS gc_ms, max(ts) - min(ts) AS span FROM app_collections
)
SELECT
  section, is_main AS on_main, sign, share_percent, collections, gc_ms,
  collections >= $collections AND span <= collections * 2e9 AND share_percent > 33
    AND row_number() OVER (ORDER BY share_percent DESC, section) = 1
    -- A profile names the statement itself.
    AND NOT EXISTS (SELECT 1 FROM heap_profile_allocation WHERE upid = $upid AND heap_name = 'com.android.art')
    AS is_finding
FROM app_allocators, whole
ORDER BY share_percent DESC, section
LIMIT 10;

/* table pressure
[columns]
name = ["text", "The most frequent kind of collection."]
collections = ["int", "All of the app's collections."]
gc_ms = ["ms", "Their time."]

[anchor]
type = "fact"
name = "name"

[claim]
cost = "gc_ms"
cost_kind = "thread_time"
kind = "gc"
text = "The app collected garbage {collections} times, for {gc_ms} in all, with no section to say who allocated."
suggestion = "Record a heap profile of Java allocations (tracepin record --scene memory) to find the statement."
*/
SELECT
  (SELECT name FROM app_collections GROUP BY name ORDER BY count(*) DESC, name LIMIT 1) AS name,
  count(*) AS collections, sum(dur) / 1e6 AS gc_ms
FROM app_collections
HAVING count(*) >= $collections AND max(ts) - min(ts) <= count(*) * 2e9
  AND NOT EXISTS (SELECT 1 FROM heap_profile_allocation WHERE upid = $upid AND heap_name = 'com.android.art')
  AND NOT EXISTS (SELECT 1 FROM app_allocators WHERE share_percent > 33);
