-- The columns are the fields of Database, in order. The name of the column that holds an ICU
-- locale depends on the server's version.
SELECT pg_catalog.pg_encoding_to_char(d.encoding), d.datcollate::text, d.datctype::text,
       CASE WHEN fields ->> 'datlocprovider' = 'i'
            THEN coalesce(fields ->> 'datlocale', fields ->> 'daticulocale') END,
       pg_catalog.current_schemas(false)::text[],
       (SELECT jsonb_object_agg(name, setting) FROM pg_catalog.pg_settings),
       -- An application's own settings, which pg_settings leaves out.
       (SELECT coalesce(jsonb_object_agg(name, substr(pair, length(name) + 2) ORDER BY setrole, setdatabase), '{}')
        FROM pg_catalog.pg_db_role_setting, unnest(setconfig) AS pair, split_part(pair, '=', 1) AS name
        WHERE setdatabase IN (0, d.oid) AND strpos(name, '.') > 0
          AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))),
       ARRAY(
           SELECT ARRAY[extname::text, nspname::text]
           FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace
           WHERE extname <> 'plpgsql'
           ORDER BY e.oid
       )
FROM pg_catalog.pg_database d, to_jsonb(d) AS fields
WHERE d.datname = current_database()
