-- The index of this name, from the search path if several schemas have one: its qualified name,
-- its definition, and the names and total size of itself and its partitions' indexes.
SELECT c.oid::regclass::text, pg_get_indexdef(c.oid), parts.*
FROM pg_class c, LATERAL (
    SELECT array_agg(part.relname::text), sum(pg_relation_size(part.oid))::bigint
    FROM pg_class part
    WHERE part.oid = c.oid OR part.oid IN (SELECT relid FROM pg_partition_tree(c.oid))
) AS parts
WHERE c.relname = %s AND c.relkind IN ('i', 'I')
ORDER BY pg_table_is_visible(c.oid) DESC
LIMIT 1
