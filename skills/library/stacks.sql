-- Gives each call stack to one function, so that a claim is about one piece of code.
--   blamed  its deepest function of the app; failing that of a library, then of the platform
--   leaf    its deepest function that is not the runtime's

CREATE OR REPLACE PERFETTO TABLE app_call_tree AS
SELECT c.id, c.parent_id, f.function, f.origin, c.frame_id
FROM stack_profile_callsite c
CROSS JOIN app_stack_frames f ON f.id = c.frame_id
ORDER BY c.id;

CREATE OR REPLACE PERFETTO INDEX app_call_tree_children ON app_call_tree(parent_id);

CREATE OR REPLACE PERFETTO TABLE app_stacks AS
WITH RECURSIVE walk (callsite_id, origin, blamed_id, leaf_id) AS (
  SELECT id, origin, frame_id, frame_id FROM app_call_tree WHERE parent_id IS NULL
  UNION ALL
  SELECT
    c.id, max(c.origin, w.origin),
    iif(c.origin >= w.origin, c.frame_id, w.blamed_id), iif(c.origin > 0, c.frame_id, w.leaf_id)
  FROM walk w
  CROSS JOIN app_call_tree c ON c.parent_id = w.callsite_id
)
SELECT
  callsite_id, w.origin,
  coalesce(nullif(b.function, ''), nullif(b.module, ''), 'unnamed code') AS blamed,
  coalesce(nullif(l.function, ''), nullif(l.module, ''), 'unnamed code') AS leaf
FROM walk w
CROSS JOIN app_stack_frames b ON b.id = w.blamed_id
CROSS JOIN app_stack_frames l ON l.id = w.leaf_id
ORDER BY callsite_id;
