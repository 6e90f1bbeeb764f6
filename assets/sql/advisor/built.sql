-- The index that this transaction made since the ones given. Its parts are itself and the indexes
-- of its partitions. The columns are the fields of Built, in order.
WITH parts AS (
    SELECT c.oid, c.relname, c.relispartition, i.*
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE c.oid <> ALL (%s::oid[]) AND c.oid IN (
        SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'
    )
)
SELECT top.relname, total.*, n.nspname, t.relname,
       regexp_replace('USING ' || substr(ddl, strpos(ddl, target) + length(target)), '^USING btree ', ''),
       top.indisunique, t.relkind = 'p', top.indexprs IS NOT NULL
FROM parts AS top
JOIN pg_class t ON t.oid = top.indrelid
JOIN pg_namespace n ON n.oid = t.relnamespace,
pg_get_indexdef(top.oid) AS ddl,
format(' %%I.%%I USING ', n.nspname, t.relname) AS target,
(
    SELECT array_agg(oid), array_agg(relname), sum(pg_relation_size(oid))::bigint, bool_or(indcheckxmin)
    FROM parts
) AS total
WHERE NOT top.relispartition
