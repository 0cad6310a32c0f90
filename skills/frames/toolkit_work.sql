/* skill
title = "Views, lists, Compose and WebView"
description = """The steps of the UI toolkits: how often each ran, what it cost, and how much of \
that fell in janky frames. Steps nest, so their times do not add up."""
needs = ["sections"]
*/

/* table steps
[columns]
toolkit = ["text", "View, list, Compose, composable or WebView."]
step = ["text", "The slice."]
count = ["int", "How often it ran."]
per_frame = ["float", "That, divided by the number of frames."]
total_ms = ["ms", "Its time, with all that is inside it."]
worst_ms = ["ms", "Its longest instance."]
in_janky_ms = ["ms", "Of the total, time in janky frames."]
*/
WITH known (toolkit, pattern) AS (
  VALUES
    ('View', 'input'), ('View', 'animation'), ('View', 'inflate'), ('View', 'measure'), ('View', 'layout'),
    ('View', 'Record View#draw()'), ('list', 'RV *'), ('list', 'obtainView'), ('list', 'setupListItem'),
    ('Compose', 'Compose:*'), ('Compose', 'Recomposer:*'), ('Compose', 'AndroidOwner:*'),
    ('Compose', 'compose:lazy*'), ('composable', '* (*.kt:*)'),
    ('WebView', 'WebView*'), ('WebView', 'AwContents*'), ('WebView', 'DrawFn_*')
),
named AS MATERIALIZED (
  SELECT name, toolkit FROM (SELECT DISTINCT name FROM app_slices) JOIN known ON name GLOB pattern
)
SELECT
  toolkit, name AS step, count(*) AS count, 1.0 * count(*) / (SELECT count(*) FROM app_frames) AS per_frame,
  sum(dur) / 1e6 AS total_ms, max(dur) / 1e6 AS worst_ms,
  total(
    s.dur * (SELECT is_janky AND s.ts < f.ts + f.dur FROM app_frames f WHERE f.ts <= s.ts ORDER BY f.ts DESC LIMIT 1)
  ) / 1e6 AS in_janky_ms
FROM app_slices s CROSS JOIN named USING (name)
GROUP BY name
ORDER BY total_ms DESC
LIMIT 50;
