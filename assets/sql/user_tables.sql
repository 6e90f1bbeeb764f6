SELECT relid, format('%I.%I', schemaname, relname),
       last_analyze IS NOT NULL AND last_vacuum IS NOT NULL AS prepared
FROM pg_stat_user_tables
WHERE schemaname NOT LIKE 'pg\_temp%'
ORDER BY 2;
