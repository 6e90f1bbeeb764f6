-- Of two tables with one name, the one on the search path comes last, and so wins.
SELECT relname, relid::regclass::text FROM pg_stat_user_tables ORDER BY pg_table_is_visible(relid);
