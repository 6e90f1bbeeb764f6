-- The given objects, what they depend on, and their parts: indexes, defaults, checks, partitions.
-- The catalog doesn't record what a function's body uses, so the body comes too.
WITH RECURSIVE needed (catalog, oid) AS (
    SELECT * FROM unnest($1::oid[], $2::oid[])
    UNION
    SELECT next.* FROM needed, LATERAL (
        SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (needed.catalog, needed.oid)
        UNION ALL
        SELECT classid, objid FROM pg_depend d
        WHERE (refclassid, refobjid) = (needed.catalog, needed.oid) AND deptype IN ('a', 'i')
          AND CASE classid
              WHEN 'pg_constraint'::regclass THEN
                  EXISTS (SELECT FROM pg_constraint c WHERE c.oid = objid AND contype <> 'f')
              WHEN 'pg_rewrite'::regclass THEN
                  EXISTS (SELECT FROM pg_class c WHERE c.oid = refobjid AND relkind = 'v')
              ELSE classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass, 'pg_statistic_ext'::regclass)
          END
        UNION ALL
        SELECT needed.catalog, inhrelid FROM pg_inherits
        WHERE needed.catalog = 'pg_class'::regclass AND inhparent = needed.oid
    ) AS next
)
SELECT needed.catalog, needed.oid, p.prosrc, p.proconfig::text
FROM needed LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (needed.catalog, needed.oid)
WHERE NOT EXISTS (
    SELECT FROM pg_depend
    WHERE (classid, objid) = (needed.catalog, needed.oid)
      -- These come with their extension, or with their range type.
      AND (deptype = 'e' OR deptype = 'i' AND classid IN ('pg_proc'::regclass, 'pg_cast'::regclass))
)
