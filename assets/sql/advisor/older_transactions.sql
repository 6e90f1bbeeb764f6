-- Whether any other session may still see a row that was replaced before the given transaction id.
SELECT EXISTS (
    SELECT FROM pg_catalog.pg_stat_activity, age((%s::bigint %% 4294967296)::text::xid) AS since
    WHERE pid <> pg_backend_pid() AND usesysid IS NOT NULL  -- autovacuum has no user
      AND (age(backend_xid) > since
           OR age(backend_xmin) > since AND (datname IS NULL OR datname = current_database()))
), pg_stat_clear_snapshot()
