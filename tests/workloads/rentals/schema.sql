-- Rentals: a holiday-letting application of about 1.5 M rows, as an ORM would lay it out, with
-- primary keys and unique constraints only. Load it with psql into an empty database.
SET synchronous_commit = on;
SET jit = off;
SET timezone = 'UTC';
DO $$ BEGIN PERFORM setseed(0.17); END $$;

CREATE TYPE booking_state AS ENUM ('requested', 'confirmed', 'completed', 'cancelled');

CREATE TABLE accounts AS
SELECT i AS id, md5('a' || i)::uuid AS token,
       ('Guest' || i || '@example.org')::varchar(254) AS email,
       (initcap(substr(translate(md5('n' || i), '0123456789', 'ghiklmnopr'), 1, 8)))::varchar(80) AS surname,
       '+44' || (7000000000 + i::bigint * 7919 % 1000003) AS phone,
       CASE WHEN i > 100 AND random() < 0.3 THEN i / 4 END AS referrer_id,
       CASE WHEN random() < 0.8 THEN timestamp '2025-01-01' + random() * interval '365 days' END AS last_seen_at,
       CASE WHEN random() < 0.03 THEN timestamp '2025-06-01' END AS deleted_at,
       timestamp '2022-01-01' + i * interval '15 minutes' AS created_at
FROM generate_series(1, 120000) AS i;

CREATE TABLE listings AS
SELECT i AS id, 1 + floor(20000 * random() ^ 2)::int AS host_id, 1 + floor(400 * random() ^ 2)::int AS city_id,
       'Flat ' || md5('l' || i) AS title, repeat('A bright room near the old town. ', 4) AS description,
       round((30 + 400 * random() ^ 2)::numeric, 2) AS price, 1 + floor(8 * random() ^ 2)::int AS beds,
       CASE WHEN random() < 0.8 THEN round((3 + 2 * random())::numeric, 2) END AS rating,
       random() < 0.85 AS active,
       ARRAY[floor(10 * random())::int, 10 + floor(50 * random())::int, 60 + floor(900 * random())::int] AS amenity_ids,
       jsonb_build_object('pets', random() < 0.2, 'licence', jsonb_build_object('number', 'L-' || i),
                          'floor', floor(12 * random())) AS details
FROM generate_series(1, 80000) AS i;

CREATE TABLE bookings AS
SELECT i AS id, 1 + floor(80000 * random() ^ 2)::int AS listing_id, 1 + floor(120000 * random())::int AS guest_id,
       upper(substr(md5('b' || i), 1, 10))::varchar(12) AS reference,
       (CASE WHEN random() < 0.004 THEN 'requested' WHEN random() < 0.08 THEN 'cancelled'
             WHEN i > 380000 THEN 'confirmed' ELSE 'completed' END)::booking_state AS state,
       day AS check_in, day + 1 + floor(10 * random())::int AS check_out,
       round((60 + 2000 * random() ^ 3)::numeric, 2) AS total, made AS created_at,
       CASE WHEN random() < 0.5 THEN made + random() * interval '20 days' END AS updated_at
FROM (SELECT i, timestamp '2023-01-01' + i * interval '230 seconds' AS made,
             date '2023-01-01' + i / 376 + floor(60 * random())::int AS day
      FROM generate_series(1, 400000) AS i) AS s;

CREATE TABLE messages AS
SELECT i AS id, 1 + floor(120000 * random() ^ 2)::int AS sender_id, 1 + floor(120000 * random() ^ 3)::int AS recipient_id,
       'Could we arrive a little earlier on the day? ' || i AS body,
       timestamptz '2024-01-01' + i * interval '150 seconds' AS sent_at,
       CASE WHEN random() < 0.96 THEN timestamptz '2024-01-02' + i * interval '150 seconds' END AS read_at
FROM generate_series(1, 400000) AS i;

CREATE TABLE reviews AS
SELECT row_number() OVER ()::int AS id, id AS booking_id, listing_id, 1 + floor(5 * sqrt(random()))::int AS stars,
       'A pleasant stay, and we would come again.' AS body, check_out + interval '2 days' AS created_at
FROM bookings WHERE state = 'completed' AND random() < 0.5;

CREATE TABLE attachments AS
SELECT i AS id, (ARRAY['Listing', 'Review', 'Account'])[1 + floor(3 * random() ^ 2)]::varchar(40) AS owner_type,
       1 + floor(80000 * random())::int AS owner_id, floor(10 * random())::int AS position, md5('f' || i) || '.jpg' AS path
FROM generate_series(1, 200000) AS i;

CREATE TABLE jobs AS
SELECT i AS id, (ARRAY['mail', 'default', 'payouts'])[1 + floor(3 * random())] AS queue, floor(5 * random())::int AS priority,
       timestamptz '2025-10-01' + i * interval '50 seconds' AS run_at, floor(4 * random() ^ 4)::int AS attempts,
       CASE WHEN random() < 0.99 THEN timestamptz '2025-10-02' + i * interval '50 seconds' END AS finished_at,
       jsonb_build_object('booking_id', 1 + floor(400000 * random())::int, 'job', 'Notify') AS payload
FROM generate_series(1, 150000) AS i;

ALTER TABLE accounts ADD PRIMARY KEY (id), ADD UNIQUE (email);
ALTER TABLE listings ADD PRIMARY KEY (id);
ALTER TABLE bookings ADD PRIMARY KEY (id);
ALTER TABLE messages ADD PRIMARY KEY (id);
ALTER TABLE reviews ADD PRIMARY KEY (id);
ALTER TABLE attachments ADD PRIMARY KEY (id);
ALTER TABLE jobs ADD PRIMARY KEY (id);

CREATE VIEW host_bookings AS
SELECT l.host_id, l.title, b.* FROM bookings b JOIN listings l ON l.id = b.listing_id WHERE b.state <> 'cancelled';

VACUUM ANALYZE;
