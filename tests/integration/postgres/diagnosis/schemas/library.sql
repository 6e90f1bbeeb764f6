-- Harder cases, most with several things at once.
CREATE SCHEMA lib;
CREATE EXTENSION citext;
CREATE TABLE lib.authors AS SELECT md5(i::text)::citext AS name FROM generate_series(1, 9000) AS i;
CREATE TYPE lib.format AS ENUM ('paper', 'audio', 'braille');
CREATE DOMAIN lib.isbn AS varchar(13);
CREATE TABLE lib.members AS
SELECT i AS id, 'M' || i AS card, i % 50 AS branch, 0 AS tier FROM generate_series(1, 3000) AS i;
CREATE TABLE lib.loans AS
SELECT i::bigint AS id, i * 19 % 3000 + 1 AS member, ('M' || i * 19 % 3000 + 1)::varchar(9) AS card,
       (i * 19 % 3000 + 1)::text AS member_text, lpad((i * 7 % 9001)::text, 13, '9')::lib.isbn AS isbn,
       left(md5(i::text), 6)::char(6) AS shelf, md5((-i)::text) COLLATE "und-x-icu" AS title,
       (CASE WHEN i % 500 = 0 THEN 'braille' WHEN i % 5 = 0 THEN 'audio' ELSE 'paper' END)::lib.format AS format,
       timestamptz '2023-01-01' + i * 211 % 30011 * interval '30 min' AS lent,
       CASE WHEN i % 200 <> 0 THEN date '2024-01-01' + i % 300 END AS returned,
       jsonb_build_object('desk', i % 2500, 'tags', jsonb_build_array('t' || i % 1500)) AS extra,
       int4range(i * 3, i * 3 + 4) AS pages, i % 10 AS floor, i % 10 AS wing, i % 10 AS aisle,
       i > 29000 AS late, repeat('x', 100) AS remarks
FROM generate_series(1, 30000) AS i;
CREATE VIEW lib.open_loans AS SELECT * FROM lib.loans WHERE returned IS NULL;
-- after ANALYZE
-- right       | lib.loans (format) | SELECT * FROM lib.loans WHERE format = 'braille'
-- right       | lib.loans (isbn) | SELECT * FROM lib.loans WHERE '9999999999914' = isbn
-- right       | lib.loans (title text_pattern_ops) | SELECT * FROM lib.loans WHERE title ~ '^abc'
-- right       | lib.loans (title COLLATE "C") | SELECT * FROM lib.loans WHERE title COLLATE "C" BETWEEN 'abc' AND 'abd'
-- right       | lib.loans (lent) WHERE returned IS NULL | SELECT * FROM lib.open_loans ORDER BY lent DESC LIMIT 10
-- right       | lib.loans (((extra->>'desk')::int)) | SELECT * FROM lib.loans WHERE (extra->>'desk')::int = 44
-- right       | lib.loans USING gist (pages) | SELECT * FROM lib.loans WHERE pages @> 3000
-- right       | lib.loans (member, lent DESC) | SELECT * FROM lib.members m, LATERAL (SELECT lent FROM lib.loans WHERE member = m.id ORDER BY lent DESC LIMIT 1) l WHERE m.id < 4
-- right       | lib.loans (lent, id) | SELECT * FROM lib.loans WHERE (lent, id) > ('2023-06-01', 5) ORDER BY lent, id LIMIT 20
-- right       | lib.loans (member, format) | SELECT * FROM lib.loans WHERE member IN (5, 6) AND format <> 'audio' ORDER BY title
-- unrelated   | lib.loans (lent) WHERE returned IS NOT NULL | SELECT lent FROM lib.loans WHERE member = 5 AND remarks > ''
-- unrelated   | lib.loans (id) | SELECT l.* FROM lib.loans l JOIN lib.members m ON m.id = l.member WHERE m.id < 4 ORDER BY m.id
-- not_leading | lib.loans (isbn, member) | SELECT l.* FROM lib.loans l JOIN lib.members m ON m.id = l.member WHERE m.card = 'M5'
-- not_leading | lib.loans (format, lent, member) | SELECT * FROM lib.loans WHERE format = 'paper' AND member = 7
-- not_leading | lib.loans (member, isbn) | SELECT * FROM lib.loans WHERE member = 5 OR isbn = '9999999999914'
-- expression  | lib.loans (upper(title)) | SELECT * FROM lib.loans WHERE lower(title) = 'x'
-- expression  | lib.loans (format, lent) | SELECT * FROM lib.loans WHERE format = 'paper' AND date_trunc('day', lent) = '2023-03-03'
-- expression  | lib.loans (title) | SELECT * FROM lib.loans ORDER BY lower(title) LIMIT 5
-- cast        | lib.loans (shelf) | SELECT * FROM lib.loans WHERE shelf = left(md5('7'), 6)
-- cast        | lib.loans (member_text) | SELECT * FROM lib.members m JOIN lib.loans l ON l.member_text::int = m.id WHERE m.card = 'M5'
-- cast        | lib.loans ((extra->>'desk')) | SELECT * FROM lib.loans WHERE (extra->>'desk')::int = 44
-- pattern     | lib.loans (lower(title)) | SELECT * FROM lib.loans WHERE lower(title) LIKE 'abc%'
-- pattern     | lib.loans (title) | SELECT * FROM lib.loans WHERE title COLLATE "C" BETWEEN 'abc' AND 'abd'
-- operator    | lib.loans USING gin (extra jsonb_path_ops) | SELECT * FROM lib.loans WHERE extra ? 'fine'
-- operator    | lib.loans (floor) | SELECT * FROM lib.loans WHERE floor NOT IN (SELECT branch FROM lib.members)
-- predicate   | lib.loans (member) WHERE format = 'audio' | SELECT * FROM lib.loans WHERE member = 5 AND format = (SELECT 'audio'::lib.format)
-- sort_order  | lib.loans (format, floor, lent) | SELECT * FROM lib.loans WHERE format = 'paper' ORDER BY floor DESC, lent LIMIT 10
-- unselective | lib.loans (returned) | SELECT * FROM lib.loans WHERE returned IS NOT NULL ORDER BY title
-- unselective | lib.loans (lent) | SELECT * FROM lib.loans WHERE lent > now() - interval '50 years'
-- statistics  | lib.loans (id) | SELECT * FROM lib.loans WHERE late ORDER BY id LIMIT 5
-- right       | lib.loans (lent) INCLUDE (member) | SELECT member FROM lib.loans WHERE lent < '2023-01-20' GROUP BY member HAVING count(member) > 0 ORDER BY member LIMIT 5
-- unrelated   | lib.loans (floor) | SELECT member FROM lib.loans WHERE wing = 1 AND remarks > '' GROUP BY member HAVING sum(floor) > 3 ORDER BY sum(floor) / 2
-- pattern     | lib.loans (title) | SELECT * FROM lib.loans WHERE title < '001' COLLATE "C"
-- unknown     | lib.loans (member) | SELECT * FROM lib.loans WHERE member = (random() * 3000)::int
-- cast        | lib.authors (name) | SELECT * FROM lib.authors WHERE name = lower('ABC')
