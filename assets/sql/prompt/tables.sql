SELECT c.oid::regclass::text AS "table",
       CASE WHEN c.reltuples >= 0 THEN to_char(c.reltuples::bigint, 'FM999,999,999,990') END AS "est. rows",
       pg_size_pretty(c.relpages * current_setting('block_size')::bigint) AS size
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY 1
