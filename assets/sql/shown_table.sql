-- The table whose indexes are in the screenshots: the one that the task names, else the most scanned.
SELECT schemaname, pg_class.relname
FROM pg_stat_user_tables
JOIN pg_class ON pg_class.oid = relid
WHERE NOT relispartition
ORDER BY pg_class.relname = 'orders' DESC,
         seq_tup_read + coalesce((SELECT sum(pg_stat_get_tuples_returned(part.relid))
                                  FROM pg_partition_tree(pg_class.oid) AS part
                                  WHERE part.level > 0), 0) DESC,
         reltuples DESC
LIMIT 1;
