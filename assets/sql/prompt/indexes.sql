SELECT c.relname AS index,
       i.indrelid::regclass::text AS "table",
       substring(pg_get_indexdef(c.oid) FROM ' USING (.*)') AS definition,
       pg_size_pretty(c.relpages * current_setting('block_size')::bigint) AS size
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE %(oid)s::oid IN (i.indrelid, i.indexrelid)
   OR (%(oid)s::oid IS NULL AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')
ORDER BY 2, 1
