BEGIN;
SET LOCAL statement_timeout = '120s';
SET LOCAL search_path = DEFAULT;
EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
SELECT b, (SELECT sum(cost) FROM repair r WHERE r.bike = b) FROM generate_series(1, 20) b
;
ROLLBACK;
