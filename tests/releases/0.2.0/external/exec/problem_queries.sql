-- Five queries from the shop's back office that people complain about.

-- Q1: the latest three orders of the longest-standing platinum customers
SELECT c.email, latest.id AS order_id, latest.total, latest.placed_at
FROM (SELECT id, email FROM customers WHERE tier = 'platinum' ORDER BY id LIMIT 180) AS c
CROSS JOIN LATERAL (
    SELECT o.id, o.total, o.placed_at
    FROM orders o
    WHERE o.customer_id = c.id
    ORDER BY o.placed_at DESC
    LIMIT 3
) AS latest;

-- Q2: units sold of each product that is running out
SELECT p.name, p.stock,
       (SELECT sum(i.quantity) FROM order_items i WHERE i.product_id = p.id) AS units_sold
FROM products p
WHERE p.stock < 5
ORDER BY units_sold DESC;

-- Q3: takings for each day of the last two months, days without orders included
SELECT day::date, count(o.id) AS orders, coalesce(sum(o.total), 0) AS takings
FROM generate_series(timestamptz '2025-11-01 00:00+00', '2025-12-30 00:00+00', '1 day') AS day
LEFT JOIN orders o ON o.placed_at >= day AND o.placed_at < day + interval '1 day'
GROUP BY day
ORDER BY day;

-- Q4: how often each coupon of a campaign was used, however it was typed
SELECT 'save' || n AS coupon,
       (SELECT count(*) FROM orders o WHERE lower(o.coupon_code) = 'save' || n) AS uses
FROM generate_series(100, 199) AS n
ORDER BY uses DESC;

-- Q5: when each disputed order was delivered
SELECT o.id, o.total,
       (SELECT max(s.delivered_at) FROM shipments s WHERE s.order_id = o.id) AS delivered_at
FROM orders o
WHERE o.status = 'disputed'
ORDER BY o.total DESC;
