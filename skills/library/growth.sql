-- How each counter of memory grew after the launch, which is meant to grow. It goes by the lowest
-- value in each third of the time, so that garbage that is collected again is no growth.
CREATE OR REPLACE PERFETTO TABLE app_growth AS
WITH settled AS (
  SELECT
    *, 3 * (ts - min(ts) OVER counter) / (max(ts) OVER counter - min(ts) OVER counter + 1) AS third
  FROM app_memory
  WHERE ts >= coalesce((SELECT min(ts + dur) FROM app_startups), 0)
  WINDOW counter AS (PARTITION BY upid, what)
)
SELECT
  upid, what, min(ts) AS ts, max(ts) - min(ts) AS dur,
  min(size) FILTER (WHERE third = 0) AS early,
  min(size) FILTER (WHERE third = 1) AS middle,
  min(size) FILTER (WHERE third = 2) AS late
FROM settled
GROUP BY upid, what;
