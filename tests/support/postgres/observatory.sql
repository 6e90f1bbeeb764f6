-- A schema with one of everything that a copy must carry over. It is unlike the bundled samples.
CREATE SCHEMA sky;
CREATE SCHEMA "Night Log";
CREATE SCHEMA ext;
CREATE EXTENSION citext SCHEMA ext;
CREATE EXTENSION pg_trgm SCHEMA ext;
CREATE EXTENSION btree_gist;
CREATE TYPE sky.band AS ENUM ('radio', 'optical', 'x''ray');
ALTER TYPE sky.band ADD VALUE 'infrared' BEFORE 'optical';
CREATE DOMAIN sky.magnitude AS numeric(5, 2) CHECK (VALUE > -30);
CREATE TYPE sky.position AS (ra float8, "dec" float8);
CREATE TYPE sky.wavelengths AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE COLLATION sky.natural_order (provider = icu, locale = 'en-u-kn-true');
CREATE TEXT SEARCH DICTIONARY sky.words (template = simple, stopwords = english);
CREATE TEXT SEARCH CONFIGURATION sky.remarks (parser = default);
ALTER TEXT SEARCH CONFIGURATION sky.remarks ADD MAPPING FOR asciiword WITH sky.words;
CREATE FUNCTION sky.shout(t text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT upper(t) || '%' $$;
CREATE FUNCTION sky.near(a int, b int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT abs(a - b) < 2';
CREATE OPERATOR sky.~~~ (function = sky.near, leftarg = int, rightarg = int);
CREATE AGGREGATE sky.product (float8) (sfunc = float8mul, stype = float8, initcond = '1');

CREATE TABLE sky.telescopes (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name ext.citext NOT NULL UNIQUE,
    covers sky.wavelengths,
    retired text,
    EXCLUDE USING gist (id WITH =, covers WITH &&)
);
ALTER TABLE sky.telescopes DROP COLUMN retired;
CREATE TABLE sky.stars (
    id bigserial PRIMARY KEY,
    label text COLLATE sky.natural_order NOT NULL,
    brightness sky.magnitude,
    at sky.position,
    bands sky.band[],
    companion bigint REFERENCES sky.stars,
    loud_label text GENERATED ALWAYS AS (sky.shout(label)) STORED
) WITH (fillfactor = 90);
CREATE TABLE "Night Log"."Exposure ""raw"" 100%" (
    "Id" bigint NOT NULL,
    "select" date NOT NULL,
    star bigint NOT NULL REFERENCES sky.stars,
    telescope int REFERENCES sky.telescopes,
    band sky.band NOT NULL DEFAULT 'optical',
    "größe" float8 CHECK ("größe" >= 0),
    remark text,
    PRIMARY KEY ("Id", "select")
) PARTITION BY RANGE ("select");
CREATE TABLE "Night Log".early PARTITION OF "Night Log"."Exposure ""raw"" 100%"
    FOR VALUES FROM (MINVALUE) TO ('2024-07-01') PARTITION BY HASH ("Id");
CREATE TABLE "Night Log".early_0 PARTITION OF "Night Log".early FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE "Night Log".early_1 PARTITION OF "Night Log".early FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE sky.late PARTITION OF "Night Log"."Exposure ""raw"" 100%" DEFAULT;
CREATE TABLE sky.alerts (id int PRIMARY KEY, star bigint, seen int NOT NULL DEFAULT 0, code text);
CREATE TABLE sky.old_alerts (reason text, CHECK (id < 0)) INHERITS (sky.alerts);
CREATE TABLE sky.proposals (id int PRIMARY KEY, embargoed bool);
ALTER TABLE sky.proposals ENABLE ROW LEVEL SECURITY;
CREATE POLICY open_ones ON sky.proposals USING (NOT embargoed);
CREATE TABLE sky.limits (faintest numeric);
CREATE TABLE sky.salaries (amount int);
CREATE FUNCTION sky.faintest() RETURNS numeric STABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN (SELECT max(faintest) FROM sky.limits); END $$;

INSERT INTO sky.telescopes (name, covers)
SELECT 'Dome ' || i, sky.wavelengths(i, i + 0.5) FROM generate_series(1, 20) i;
INSERT INTO sky.stars (label, brightness, at, bands, companion)
SELECT 'HD ' || i, i % 2000 / 100.0, (i / 7.0, -i / 11.0)::sky.position, '{radio,x''ray}',
       CASE WHEN i % 10 = 0 THEN 1 + i * 7919::bigint % 20000 END
FROM generate_series(1, 20000) i;
INSERT INTO "Night Log"."Exposure ""raw"" 100%"
SELECT i, date '2024-01-01' + i / 200, 1 + i * 31 % 20000, 1 + i % 20,
       (ARRAY['radio', 'optical', 'x''ray'])[1 + i % 3]::sky.band, i / 3.0::float8,
       CASE WHEN i % 5 = 0 THEN E'cloud\tand\\\n the ☾ ' || i END
FROM generate_series(1, 60000) i;
INSERT INTO sky.alerts SELECT i, 1 + i * 13 % 20000, 0, md5(i::text) FROM generate_series(1, 40000) i;
INSERT INTO sky.old_alerts VALUES (-1, 1, 0, 'old', 'expired');
INSERT INTO sky.proposals SELECT i, i > 3 FROM generate_series(1, 10) i;
INSERT INTO sky.limits VALUES (0.05);
INSERT INTO sky.salaries VALUES (1);

CREATE INDEX ON sky.telescopes USING gin ((name::text) ext.gin_trgm_ops);
CREATE INDEX ON sky.stars (sky.shout(label)) WHERE brightness < 1;
CREATE INDEX ON "Night Log"."Exposure ""raw"" 100%" (telescope) INCLUDE (band);
CREATE INDEX ON sky.late USING gin (to_tsvector('sky.remarks', remark));
CREATE INDEX alerts_id_again ON sky.alerts (id);
CREATE INDEX alerts_code_idx ON sky.salaries (amount);  -- takes the name that advice would choose
CREATE STATISTICS sky.pointing ON telescope, band FROM sky.late;
ALTER TABLE sky.stars ALTER brightness SET STATISTICS 300;
CREATE VIEW sky.sightings AS
SELECT s.label, e.star, e."select" AS night, e.band, t.name
FROM "Night Log"."Exposure ""raw"" 100%" e
JOIN sky.stars s ON s.id = e.star JOIN sky.telescopes t ON t.id = e.telescope;
CREATE VIEW public.sightings AS SELECT * FROM sky.sightings;
CREATE MATERIALIZED VIEW sky.nights AS SELECT night, count(*) FROM sky.sightings GROUP BY 1;
CREATE UNIQUE INDEX ON sky.nights (night);
