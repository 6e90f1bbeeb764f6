/* Q1 */
SELECT d."Name", (SELECT count(*) FROM fleet."Trip" t WHERE t.from_dock = d.id) AS trips
FROM fleet."Dock" d WHERE d.zone = 3 AND d."Name" <> 'closed; for good';

/* Q2: what did these bikes cost; all told? */
SELECT b, (SELECT sum(cost) FROM repair r WHERE r.bike = b) FROM generate_series(1, 60) b;

/* Q3 */
SELECT u, last.began FROM generate_series(100, 140) u, LATERAL (
    SELECT began FROM fleet."Trip" WHERE "user" = u ORDER BY began DESC LIMIT 1
) last;

/* Q4 */
SELECT n, (SELECT count(*) FROM fleet."Trip" WHERE upper(pass) = 'PASS-' || n)
FROM generate_series(1, 12) n;

/* Q5 */
SELECT n, (SELECT max(cost) FROM repair WHERE notes->>'part' = 'p' || n) -- dearest; by part
FROM generate_series(1, 20) n
