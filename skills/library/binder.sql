-- The synchronous binder calls of the app's own threads, each with the server's side if recorded.
CREATE OR REPLACE PERFETTO TABLE app_binder_calls AS
SELECT
  c.id, c.utid, c.ts, c.dur,
  coalesce(
    (SELECT name FROM slice WHERE parent_id = reply.id AND name GLOB 'AIDL::*'),
    (SELECT name FROM slice WHERE id = own.parent_id AND name GLOB 'AIDL::*')
  ) AS method,
  p.name AS server, reply.dur AS server_dur
FROM app_tree c
CROSS JOIN slice own ON own.id = c.id
LEFT JOIN flow f ON f.slice_out = c.id
LEFT JOIN slice reply ON reply.id = f.slice_in
LEFT JOIN thread_track k ON k.id = reply.track_id
LEFT JOIN thread t ON t.utid = k.utid
LEFT JOIN process p ON p.upid = t.upid
WHERE c.name = 'binder transaction'
ORDER BY c.ts;
