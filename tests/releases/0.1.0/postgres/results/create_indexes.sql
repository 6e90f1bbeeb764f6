-- Q1
CREATE INDEX orders_customer_id_placed_at_idx ON public.orders (customer_id, placed_at) INCLUDE (id, total);
-- Q1
CREATE INDEX customers_id_idx ON public.customers (id) INCLUDE (email) WHERE (tier = 'platinum'::text);
-- Q2
CREATE INDEX products_stock_idx ON public.products (stock);
-- Q2
CREATE INDEX order_items_product_id_quantity_idx ON public.order_items (product_id, quantity);
-- Q3
CREATE INDEX orders_placed_at_idx ON public.orders (placed_at) INCLUDE (id, total);
-- Q4
CREATE INDEX orders_coupon_code_idx ON public.orders (lower(coupon_code)) INCLUDE (coupon_code);
-- Q5
CREATE INDEX orders_total_idx ON public.orders (total) INCLUDE (id) WHERE (status = 'disputed'::text);
-- Q5
CREATE INDEX shipments_order_id_idx ON public.shipments (order_id) INCLUDE (delivered_at);
