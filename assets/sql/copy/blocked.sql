-- A table on which another session waits for a lock that the process $1 holds.
SELECT waiting.relation::regclass::text
FROM pg_catalog.pg_locks waiting
WHERE NOT granted AND locktype = 'relation' AND $1 = ANY (pg_catalog.pg_blocking_pids(pid))
