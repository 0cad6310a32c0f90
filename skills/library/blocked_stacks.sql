-- The stacks at which the app's threads left their CPUs. Each comes just before a wait begins.
CREATE OR REPLACE PERFETTO TABLE app_blocked_stacks AS
SELECT s.ts, s.utid, s.callsite_id
FROM perf_counter_track k CROSS JOIN perf_sample s USING (perf_session_id) CROSS JOIN app_threads USING (utid)
WHERE k.id IN (
    SELECT min(id) FROM perf_counter_track WHERE is_timebase AND name GLOB '*sched_switch' GROUP BY perf_session_id
  )
  AND s.callsite_id IS NOT NULL
ORDER BY s.ts;
