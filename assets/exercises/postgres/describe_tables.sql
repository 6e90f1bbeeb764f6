-- Each table of an exercise, the largest first, with its columns and indexes.
SELECT c.relname,
       c.reltuples::bigint,
       c.relpages,
       ARRAY(
           SELECT a.attname || ' '
                  || replace(
                      replace(format_type(a.atttypid, a.atttypmod), ' without time zone', ''),
                      ' with time zone', 'tz')
                  || coalesce(' COLLATE "' || nullif(l.collname, 'default') || '"', '')
           FROM pg_attribute a
           LEFT JOIN pg_collation l ON l.oid = a.attcollation
           WHERE a.attrelid = c.oid AND a.attnum > 0
           ORDER BY a.attnum
       ),
       ARRAY(
           SELECT CASE WHEN i.indisprimary THEN 'primary key ' ELSE '' END
                  || substring(pg_get_indexdef(i.indexrelid) FROM '\(.*')
           FROM pg_index i
           WHERE i.indrelid = c.oid
           ORDER BY i.indexrelid
       )
FROM pg_class c
WHERE c.relkind = 'r' AND c.relnamespace = 'public'::regnamespace
ORDER BY c.relpages DESC
