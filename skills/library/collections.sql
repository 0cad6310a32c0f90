-- The app's garbage collections, as ART names them: `Background young concurrent copying GC`.
CREATE OR REPLACE PERFETTO TABLE app_collections AS
SELECT id, ts, dur, utid, name
FROM app_slices
WHERE name GLOB '* GC' AND name NOT GLOB '*Wait*' AND (name GLOB '*concurrent*' OR name GLOB '*mark *'
  OR name GLOB '*semispace*')
ORDER BY ts;
