-- Plain names, in the public schema. Each case is a line: the cause | the index | the query.
CREATE TABLE orders AS
SELECT i AS id, i * 7 % 5003 AS customer, i * 13 % 20011 AS code, i % 4 AS depot,
       CASE WHEN i % 20 = 0 THEN 'open' ELSE 'done' END AS state,
       timestamp '2024-01-01' + i * 37 % 30011 * interval '20 min' AS placed,
       md5(i::text) COLLATE "und-x-icu" AS email, jsonb_build_object('sku', i % 3000) AS details,
       1 AS batch, repeat('x', 120) AS note
FROM generate_series(1, 30000) AS i;
CREATE TABLE depots AS SELECT i AS id, 'd' || i AS name FROM generate_series(0, 3) AS i;
CREATE TABLE invoices AS SELECT id, customer FROM orders;
ALTER TABLE invoices ADD PRIMARY KEY (id);
-- after ANALYZE
UPDATE orders SET batch = id;
-- right       | orders (customer) | SELECT * FROM orders WHERE customer = 7
-- right       | orders (state, placed DESC) | SELECT * FROM orders WHERE state = 'done' ORDER BY placed LIMIT 5
-- right       | orders (lower(email)) | SELECT * FROM orders WHERE lower(email) = md5('7')
-- right       | orders (code); CREATE INDEX ON orders (customer) | SELECT * FROM orders WHERE code = 13 OR customer = 9
-- right       | orders (placed) | SELECT max(placed) FROM orders
-- unrelated   | orders (code) | SELECT code, note FROM orders WHERE customer = 7
-- not_leading | orders (code, customer) | SELECT code FROM orders WHERE customer = 7
-- not_leading | orders (placed, customer) | SELECT * FROM orders WHERE placed > '2024-03-01' AND customer = 7
-- expression  | orders (email) | SELECT * FROM orders WHERE lower(email) = 'x'
-- cast        | orders (placed) | SELECT * FROM orders WHERE placed::date = '2024-02-02'
-- pattern     | orders (email) | SELECT * FROM orders WHERE email LIKE 'abc%'
-- operator    | orders (details) | SELECT * FROM orders WHERE details @> '{"sku": 5}'
-- operator    | orders (code) | SELECT * FROM orders WHERE code = 13 OR customer = 9
-- predicate   | orders (customer) WHERE state = 'open' | SELECT * FROM orders WHERE customer = 7
-- sort_order  | orders (depot, placed) | SELECT * FROM orders ORDER BY depot, placed DESC LIMIT 5
-- unselective | orders (state) | SELECT * FROM orders WHERE state = 'done'
-- statistics  | orders (batch) | SELECT * FROM orders WHERE batch = 1
-- unknown     | depots (id) | SELECT * FROM depots WHERE id = 2
-- unknown     | invoices (id) | SELECT * FROM invoices WHERE id = 2
