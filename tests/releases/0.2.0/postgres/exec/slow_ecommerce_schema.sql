-- A bike-share scheme: nothing here is named as in the bundled sample.
\set trips 60000
\echo Loading :trips trips
CREATE SCHEMA fleet;
CREATE TABLE fleet."Dock" (id int PRIMARY KEY, "Name" text NOT NULL, zone int NOT NULL);
CREATE TABLE fleet."Trip" (
    id int PRIMARY KEY,
    "user" int NOT NULL,
    bike int NOT NULL,
    from_dock int NOT NULL,
    began timestamp NOT NULL,
    minutes int NOT NULL,
    pass text NOT NULL
);
CREATE TABLE repair (id int PRIMARY KEY, bike int NOT NULL, cost numeric NOT NULL, notes jsonb);

INSERT INTO fleet."Dock" SELECT n, 'Dock; no. ' || n, n % 12 FROM generate_series(1, 600) n;
INSERT INTO fleet."Trip"
SELECT n, n * 7919 % 9000, n * 31 % 2000, n * 613 % 600 + 1,
       timestamp '2024-01-01' + n * interval '7 minutes', n % 47 + 2, 'Pass-' || n * 13 % 5000
FROM generate_series(1, :trips) n;
INSERT INTO repair
SELECT n, n * 17 % 2000, n % 90, jsonb_build_object('part', 'p' || n % 800)
FROM generate_series(1, 40000) n;
CREATE INDEX trip_by_minutes ON fleet."Trip" (minutes);
