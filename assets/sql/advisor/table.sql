-- The table that an index on a scanned relation belongs to: for a partition, its root.
WITH target AS (
    SELECT coalesce(pg_partition_root(c.oid), c.oid::regclass)::oid AS oid
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = %s AND c.relname = %s
), leaves AS (
    SELECT c.oid, c.reltuples, pg_relation_size(c.oid) AS heap, pg_table_size(c.oid) AS bytes
    FROM pg_class c
    WHERE c.relkind IN ('r', 'm') AND c.oid IN (
        SELECT oid FROM target UNION SELECT relid FROM target, pg_partition_tree(target.oid)
    )
)
SELECT c.oid, n.nspname, c.relname, c.relkind, pg_has_role(c.relowner, 'USAGE'),
       pg_get_userbyid(c.relowner),
       (SELECT coalesce(sum(CASE WHEN reltuples > 0 THEN reltuples ELSE heap / 100 END), 0)::float8
        FROM leaves),
       (SELECT coalesce(sum(bytes), 0)::bigint FROM leaves),
       (SELECT oid FROM leaves ORDER BY heap DESC LIMIT 1)
FROM target JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
