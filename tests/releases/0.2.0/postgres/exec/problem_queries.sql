/* Q1: each member's latest trip */
SELECT u, last.began FROM generate_series(100, 120) u, LATERAL (
    SELECT began FROM fleet."Trip" WHERE "user" = u ORDER BY began DESC LIMIT 1
) last;
/* Q2: what each bike's repairs cost */
SELECT b, (SELECT sum(cost) FROM repair r WHERE r.bike = b) FROM generate_series(1, 20) b;
