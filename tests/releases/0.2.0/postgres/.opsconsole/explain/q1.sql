BEGIN;
SET LOCAL statement_timeout = '120s';
SET LOCAL search_path = DEFAULT;
EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
SELECT u, last.began FROM generate_series(100, 120) u, LATERAL (
    SELECT began FROM fleet."Trip" WHERE "user" = u ORDER BY began DESC LIMIT 1
) last
;
ROLLBACK;
