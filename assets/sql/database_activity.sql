SELECT xact_commit + xact_rollback, tup_returned, blks_read + blks_hit
FROM pg_stat_database
WHERE datname = current_database();
