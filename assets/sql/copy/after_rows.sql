-- Statements that complete the given tables once they have their rows. The columns are the fields
-- of Definition, in order. What has no bearing on a plan has no description, and may fail unreported.
WITH indexes AS (
    SELECT i.*, c.relname FROM pg_index i JOIN pg_class c ON c.oid = indexrelid
    WHERE indrelid = ANY ($1::oid[]) AND indisvalid
),
constraints AS (
    SELECT *, format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) AS definition,
           format('constraint %I on %s', conname, conrelid::regclass) AS description
    FROM pg_constraint WHERE conrelid = ANY ($1::oid[])
),
statements (rank, description, attempts) AS (
    SELECT 1, format('inheritance of %s', inhrelid::regclass),
           ARRAY[format('ALTER TABLE %s INHERIT %s', inhrelid::regclass, inhparent::regclass)]
    FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
    WHERE inhrelid = ANY ($1::oid[]) AND NOT relispartition

    UNION ALL
    SELECT 2, NULL, ARRAY[format(
        'ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s', attrelid::regclass, attname, expression)]
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
    coalesce(pg_get_expr(adbin, adrelid), (
        SELECT format('nextval(%L)', objid::regclass) FROM pg_depend
        WHERE (classid, refclassid, deptype) = ('pg_class'::regclass, 'pg_class'::regclass, 'i')
          AND (refobjid, refobjsubid) = (attrelid, attnum) AND attidentity <> ''
    )) AS expression
    WHERE attrelid = ANY ($1::oid[]) AND attgenerated = '' AND expression IS NOT NULL

    UNION ALL
    SELECT 2, NULL, ARRAY[format('ALTER TABLE ONLY %s ALTER %I SET %s', attrelid::regclass, attname, setting)]
    FROM pg_attribute, unnest(ARRAY[
        CASE WHEN attstattarget >= 0 THEN 'STATISTICS ' || attstattarget END,
        '(' || array_to_string(attoptions, ', ') || ')'
    ]) AS setting
    WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped AND setting IS NOT NULL

    UNION ALL
    SELECT 3, format('index %s', indexrelid::regclass), ARRAY[coalesce(
        (SELECT format('ALTER TABLE ONLY %s ADD %s', indrelid::regclass, definition)
         FROM constraints WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x')),
        pg_get_indexdef(indexrelid)
    )]
    FROM indexes

    UNION ALL
    SELECT 4, NULL, ARRAY[format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, inhrelid::regclass)]
    FROM pg_inherits JOIN indexes ON indexrelid = inhrelid

    UNION ALL
    SELECT 5, description, ARRAY[format('ALTER TABLE %s ADD %s', conrelid::regclass, definition)]
    FROM constraints WHERE contype = 'c' AND conislocal

    UNION ALL  -- the planner trusts a foreign key unchecked, but a partitioned table must check it
    SELECT 6, description, ARRAY[statement || ' NOT VALID', statement]
    FROM constraints, format('ALTER TABLE %s ADD %s', conrelid::regclass, definition) AS statement
    WHERE contype = 'f' AND conparentid = 0 AND confrelid = ANY ($1::oid[])

    UNION ALL
    SELECT 7, pg_describe_object(tableoid, oid, 0), ARRAY[pg_get_statisticsobjdef(oid)]
    FROM pg_statistic_ext WHERE stxrelid = ANY ($1::oid[])

    UNION ALL
    SELECT 8, NULL, ARRAY[format('ALTER DOMAIN %s ADD %s', contypid::regtype, pg_get_constraintdef(oid))]
    FROM pg_constraint WHERE contypid = ANY ($2::oid[]) AND contypid >= 16384 AND contype = 'c'
)
SELECT description, attempts FROM statements ORDER BY rank, attempts
