-- A partitioned table, subqueries, and other kinds of index.
CREATE SCHEMA iot;
CREATE TABLE iot.readings (
    seq bigint, device int, taken timestamptz, level numeric, serial text, region int, zone int,
    payload text
) PARTITION BY RANGE (seq);
CREATE TABLE iot.readings_old PARTITION OF iot.readings FOR VALUES FROM (0) TO (15000);
CREATE TABLE iot.readings_new PARTITION OF iot.readings FOR VALUES FROM (15000) TO (MAXVALUE);
INSERT INTO iot.readings
SELECT i, i * 17 % 3001, timestamptz '2024-01-01' + i * 101 % 30011 * interval '1 min',
       i * 53 % 10007 / 10.0, md5(i::text), i % 8, 0, repeat('x', 120)
FROM generate_series(1, 30000) AS i;
CREATE TABLE iot.devices AS SELECT i AS id, 'n' || i AS name FROM generate_series(0, 3000) AS i;
-- after ANALYZE
UPDATE iot.readings SET zone = seq % 5000;
-- right       | iot.readings (device, taken) | SELECT (SELECT max(taken) FROM iot.readings r WHERE r.device = d.id) FROM iot.devices d WHERE d.id < 3
-- right       | iot.readings (taken) | SELECT * FROM iot.readings r ORDER BY r.taken DESC LIMIT 5
-- right       | iot.readings USING hash (serial) | SELECT * FROM iot.readings WHERE serial = md5('7')
-- unrelated   | iot.devices (name) | SELECT * FROM iot.readings WHERE device = 7
-- not_leading | iot.readings (level, taken) | SELECT * FROM iot.readings r ORDER BY taken LIMIT 5
-- expression  | iot.readings (level) | SELECT * FROM (SELECT *, level * 2 AS twice FROM iot.readings) s WHERE twice = 10
-- cast        | iot.readings (device) | SELECT * FROM iot.readings WHERE CAST(device AS text) IN ('7', '9')
-- pattern     | iot.readings (serial) | SELECT * FROM iot.readings WHERE serial ~ 'abcd$'
-- operator    | iot.readings USING hash (device) | SELECT * FROM iot.readings WHERE device BETWEEN 5 AND 7
-- predicate   | iot.readings (taken) WHERE region = 1 | SELECT * FROM iot.readings WHERE region IN (1, 2) ORDER BY taken LIMIT 5
-- sort_order  | iot.readings (region, taken) | SELECT * FROM iot.readings WHERE region > 1 ORDER BY taken LIMIT 5
-- unselective | iot.readings (level) | SELECT max(payload) FROM iot.readings WHERE level >= 20
-- statistics  | iot.readings (zone) | SELECT * FROM iot.readings r WHERE r.zone < 2
-- unknown     | iot.readings USING brin (device) | SELECT * FROM iot.readings WHERE device = 1500
