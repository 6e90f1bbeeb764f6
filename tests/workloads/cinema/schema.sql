-- Cinema: a warehouse of about 2 M rows, with a star of ticket sales and a web of film credits.
-- Values are skewed and correlated, so that the planner misjudges joins. Primary keys only.
SET synchronous_commit = on;
SET jit = off;
DO $$ BEGIN PERFORM setseed(0.29); END $$;

CREATE TABLE days AS
SELECT i AS id, day, extract(year FROM day)::int AS year, extract(month FROM day)::int AS month,
       extract(isodow FROM day)::int AS weekday
FROM generate_series(1, 1826) AS i, LATERAL (SELECT date '2020-12-31' + i AS day) AS d;

CREATE TABLE countries AS SELECT i AS id, 'Country ' || i AS name, 'Region ' || i % 5 AS region FROM generate_series(1, 25) AS i;

CREATE TABLE theatres AS
SELECT i AS id, 'Theatre ' || i AS name, 1 + i % 25 AS country_id, 2 + i % 14 AS screens FROM generate_series(1, 500) AS i;

CREATE TABLE studios AS
SELECT i AS id, 'Studio ' || md5('s' || i) AS name, 1 + floor(25 * random() ^ 2)::int AS country_id FROM generate_series(1, 5000) AS i;

CREATE TABLE films AS
SELECT i AS id, 'Film ' || md5('f' || i) AS title, 1950 + floor(75 * sqrt(i / 60000.0))::int AS year,
       (ARRAY['drama', 'comedy', 'action', 'horror', 'family', 'documentary', 'western', 'musical'])[1 + floor(8 * random() ^ 2)] AS genre,
       1 + floor(5000 * random() ^ 3)::int AS studio_id, 70 + floor(110 * random())::int AS minutes
FROM generate_series(1, 60000) AS i;

CREATE TABLE people AS
SELECT i AS id, initcap(translate(substr(md5('p' || i), 1, 12), '0123456789', 'ghiklmnopr')) AS name,
       1920 + floor(85 * random())::int AS born, 1 + floor(25 * random() ^ 2)::int AS country_id
FROM generate_series(1, 100000) AS i;

CREATE TABLE roles AS
SELECT id::int, name FROM unnest('{actor, writer, producer, editor, composer, director}'::text[]) WITH ORDINALITY AS r (name, id);

CREATE TABLE credits AS
SELECT i AS id, 1 + floor(60000 * sqrt(random()))::int AS film_id, 1 + floor(100000 * random() ^ 2)::int AS person_id,
       1 + floor(6 * random() ^ 3)::int AS role_id, 1 + floor(30 * random())::int AS billing,
       CASE WHEN random() < 0.05 THEN '(voice)' WHEN random() < 0.1 THEN '(uncredited)' END AS note
FROM generate_series(1, 500000) AS i;

CREATE TABLE keywords AS SELECT i AS id, 'keyword-' || i AS word FROM generate_series(1, 10000) AS i;

CREATE TABLE film_keywords AS
SELECT i AS id, 1 + floor(60000 * sqrt(random()))::int AS film_id, 1 + floor(10000 * random() ^ 4)::int AS keyword_id
FROM generate_series(1, 250000) AS i;

CREATE TABLE members AS
SELECT i AS id, 'Member ' || i AS name, 1 + floor(25 * random())::int AS country_id,
       (ARRAY['student', 'family', 'senior', 'regular', 'club'])[1 + floor(5 * random())] AS segment,
       round((200 * random())::numeric, 2) AS balance, md5('m' || i) AS remark
FROM generate_series(1, 50000) AS i;

CREATE TABLE orders AS
SELECT i AS id, 1 + floor(40000 * random())::int AS member_id, 1 + floor(500 * random() ^ 2)::int AS theatre_id,
       date '2021-01-01' + floor(1790 * random())::int AS ordered_on,
       (ARRAY['web', 'app', 'desk', 'kiosk', 'phone'])[1 + floor(5 * random() ^ 2)] AS channel, md5('o' || i) AS remark
FROM generate_series(1, 250000) AS i;

CREATE TABLE sales AS
SELECT id AS order_id, line, 60000 - floor(20000 * random() ^ 2)::int AS film_id, theatre_id,
       ordered_on - date '2020-12-31' + wait AS day_id, ordered_on + wait AS shown_on,
       1 + floor(8 * random() ^ 2)::int AS seats, round((6 + 20 * random())::numeric, 2) AS price,
       round((0.1 * random())::numeric, 2) AS discount, CASE WHEN random() < 0.04 THEN 'R' ELSE 'N' END::char(1) AS refund,
       (ARRAY['2D', '3D', 'IMAX', '70mm'])[1 + floor(4 * random() ^ 3)] AS format, md5(id || '/' || line) AS remark
FROM orders, generate_series(1, 1 + id % 5) AS line, LATERAL (SELECT (id * 7 + line * 11) % 30 AS wait) AS w;

DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY '{days, countries, theatres, studios, films, people, roles, credits, keywords, film_keywords, members, orders}'::text[] LOOP
        EXECUTE format('ALTER TABLE %I ADD PRIMARY KEY (id)', name);
    END LOOP;
END $$;
ALTER TABLE sales ADD PRIMARY KEY (order_id, line);

VACUUM ANALYZE;
