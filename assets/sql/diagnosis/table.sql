-- A table, and then its partitions: the schema, the name and the size in pages of each.
SELECT n.nspname, c.relname, pg_relation_size(c.oid) / current_setting('block_size')::int
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = %(table)s::regclass
   OR c.oid IN (SELECT relid FROM pg_partition_tree(%(table)s::regclass))
ORDER BY c.oid <> %(table)s::regclass
