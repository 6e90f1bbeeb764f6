-- Quoted names, a schema of its own, varchar, views, CTEs and joins.
CREATE SCHEMA "Clinic";
CREATE TABLE "Clinic"."Patient" AS
SELECT i AS "Id", left(md5(i::text), 12)::varchar(20) AS "Last Name", i % 3 AS "Ward"
FROM generate_series(1, 2000) AS i;
CREATE TABLE "Clinic"."Visit" AS
SELECT i AS "Id", i * 11 % 2000 + 1 AS "PatientId", i * 7 % 9973 AS "order",
       md5(i::text)::varchar(40) AS "Ref", nullif(i * 31 % 30011, 0) AS "Score",
       i % 100 <> 0 AS "Paid", ARRAY[i % 4001, i % 977] AS "Codes",
       NULL::date AS "Billed", repeat('x', 120) AS "Notes"
FROM generate_series(1, 30000) AS i;
CREATE VIEW "Clinic".overview AS
SELECT v."order" AS position, v."Ref" AS reference, v."Notes", p."Last Name" AS name
FROM "Clinic"."Visit" v JOIN "Clinic"."Patient" p ON p."Id" = v."PatientId";
-- after ANALYZE
UPDATE "Clinic"."Visit" SET "Billed" = '2024-05-05' WHERE "Id" % 1000 <> 0;
-- right       | "Clinic"."Visit" ("PatientId") | SELECT * FROM "Clinic".overview WHERE name = left(md5('7'), 12)
-- right       | "Clinic"."Visit" ("Ref") | SELECT * FROM "Clinic"."Visit" v WHERE v."Ref" LIKE 'abc%'
-- right       | "Clinic"."Visit" USING gin ("Codes") | SELECT * FROM "Clinic"."Visit" WHERE "Codes" @> ARRAY[2000]
-- right       | "Clinic"."Visit" ("Id") WHERE NOT "Paid" | SELECT * FROM "Clinic"."Visit" WHERE "Paid" = false
-- unrelated   | "Clinic"."Visit" ("Score") | SELECT * FROM "Clinic".overview WHERE position = 7
-- not_leading | "Clinic"."Visit" ("Score") INCLUDE ("order") | WITH v AS (SELECT * FROM "Clinic"."Visit") SELECT "Score" FROM v WHERE "order" = 7
-- expression  | "Clinic"."Visit" ("Score") | SELECT * FROM "Clinic"."Visit" AS "V" WHERE COALESCE("V"."Score", 0) = 31
-- cast        | "Clinic"."Visit" ("order") | SELECT * FROM "Clinic".overview WHERE position = 7.0
-- pattern     | "Clinic"."Visit" ("Ref") | SELECT * FROM "Clinic".overview WHERE reference ILIKE '%abcd%'
-- operator    | "Clinic"."Visit" USING gin ("Codes") | SELECT * FROM "Clinic"."Visit" WHERE 2000 = ANY("Codes")
-- predicate   | "Clinic"."Visit" ("order") WHERE "Score" > 1000 | SELECT * FROM "Clinic"."Visit" WHERE "order" = 7 AND "Score" > 500
-- sort_order  | "Clinic"."Visit" ("Score") | SELECT * FROM "Clinic"."Visit" ORDER BY "Score" DESC NULLS LAST LIMIT 3
-- unselective | "Clinic"."Visit" ("PatientId") | SELECT name, max("Notes") FROM "Clinic".overview GROUP BY name
-- statistics  | "Clinic"."Visit" ("Billed") | SELECT * FROM "Clinic"."Visit" WHERE "Billed" IS NULL
-- unknown     | "Clinic"."Visit" ("order") | WITH v AS MATERIALIZED (TABLE "Clinic"."Visit") SELECT * FROM v WHERE "order" = 7
