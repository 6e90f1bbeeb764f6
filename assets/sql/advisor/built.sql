-- The indexes that this transaction made since the ones given, with those of their partitions.
SELECT c.oid, c.relname, pg_relation_size(c.oid), i.indcheckxmin, i.indexprs IS NOT NULL,
       NOT c.relispartition, i.indrelid
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
WHERE c.oid <> ALL (%s::oid[]) AND c.oid IN (
    SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'
)
