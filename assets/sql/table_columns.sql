-- Of two tables with one name, the one on the search path comes last, and so wins.
SELECT relname, array_agg(attname::text ORDER BY attnum)
FROM pg_stat_user_tables JOIN pg_attribute ON attrelid = relid
WHERE attnum > 0 AND NOT attisdropped
GROUP BY relid, relname
ORDER BY pg_table_is_visible(relid);
