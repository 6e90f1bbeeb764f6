-- A small web shop: 500,000 orders over two years, with primary keys and one index that helps
-- none of the slow queries. The rows are generated, and the same on every load.
\set ON_ERROR_STOP on
\timing on
SET synchronous_commit = on;
SET jit = off;
SET timezone = 'UTC';
SELECT setseed(0.25) \g null

DROP TABLE IF EXISTS shipments, order_items, orders, products, customers;

CREATE TABLE customers (
    id        integer NOT NULL,
    email     text NOT NULL,
    country   text NOT NULL,
    tier      text NOT NULL,
    joined_on date NOT NULL
);

CREATE TABLE products (
    id       integer NOT NULL,
    name     text NOT NULL,
    category text NOT NULL,
    price    numeric(8, 2) NOT NULL,
    stock    integer NOT NULL
);

CREATE TABLE orders (
    id          integer NOT NULL,
    customer_id integer NOT NULL,
    status      text NOT NULL,
    channel     text NOT NULL,
    coupon_code text,
    total       numeric(10, 2) NOT NULL,
    placed_at   timestamptz NOT NULL
);

CREATE TABLE order_items (
    order_id   integer NOT NULL,
    line       smallint NOT NULL,
    product_id integer NOT NULL,
    quantity   smallint NOT NULL
);

CREATE TABLE shipments (
    id           integer NOT NULL,
    order_id     integer NOT NULL,
    carrier      text NOT NULL,
    delivered_at timestamptz
);

\echo Customers and products
INSERT INTO customers
SELECT i, 'customer' || i || '@example.com',
       (ARRAY['US', 'DE', 'GB', 'FR', 'JP', 'BR', 'CA', 'NZ'])[1 + floor(8 * random() ^ 2)],
       CASE WHEN i % 200 = 0 THEN 'platinum' WHEN i % 10 = 0 THEN 'gold' ELSE 'standard' END,
       date '2022-01-01' + i / 70
FROM generate_series(1, 50000) AS i;

INSERT INTO products
SELECT i, 'Product ' || i,
       (ARRAY['kitchen', 'garden', 'toys', 'books', 'audio', 'sport', 'office'])[1 + i % 7],
       3 + 200 * random() ^ 3,
       CASE WHEN i % 50 = 0 THEN i % 4 ELSE 20 + floor(400 * random()) END
FROM generate_series(1, 5000) AS i;

\echo 500,000 orders
INSERT INTO orders
SELECT i, 1 + floor(50000 * random()),
       CASE WHEN i % 2500 = 7 THEN 'disputed' WHEN i > 498000 THEN 'paid'
            WHEN random() < 0.04 THEN 'cancelled' ELSE 'shipped' END,
       (ARRAY['web', 'app', 'marketplace'])[1 + floor(3 * random() ^ 2)],
       CASE WHEN random() < 0.3
            THEN (ARRAY['SAVE', 'Save', 'save'])[1 + i % 3] || floor(2000 * random()) END,
       8 + 600 * random() ^ 4,
       timestamptz '2024-01-01' + i * interval '126 seconds'
FROM generate_series(1, 500000) AS i;

\echo Their items and shipments
INSERT INTO order_items
SELECT i, line, 1 + floor(5000 * random()), 1 + floor(4 * random() ^ 3)
FROM generate_series(1, 500000) AS i, generate_series(1, 2) AS line
WHERE line = 1 OR i % 2 = 0;

INSERT INTO shipments
SELECT row_number() OVER (), id, (ARRAY['post', 'courier', 'locker'])[1 + id % 3],
       CASE WHEN random() < 0.98 THEN placed_at + (1 + 5 * random()) * interval '1 day' END
FROM orders
WHERE status IN ('shipped', 'disputed');

\echo Keys
ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE products ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
ALTER TABLE order_items ADD PRIMARY KEY (order_id, line);
ALTER TABLE shipments ADD PRIMARY KEY (id);
CREATE INDEX orders_channel_idx ON orders (channel);

VACUUM ANALYZE;
