-- What each call stack allocated in the heap profile. ART's heap reports no frees.
CREATE OR REPLACE PERFETTO TABLE app_allocations AS
SELECT
  a.ts, a.callsite_id, a.size, a.count, s.blamed, s.origin,
  a.heap_name IS 'com.android.art' AS is_java
FROM heap_profile_allocation a
JOIN app_stacks s USING (callsite_id)
WHERE a.upid = $upid AND a.ts BETWEEN $start_ts AND $end_ts;
