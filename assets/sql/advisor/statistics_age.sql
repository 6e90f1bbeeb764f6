-- The seconds since usage was last counted from zero, and whether this is a replica. A database's
-- own time is null until someone resets it, while the archiver's is also set by initdb and a crash.
SELECT coalesce(extract(epoch FROM now() - greatest(d.stats_reset, a.stats_reset)), 0)::float8,
       pg_is_in_recovery()
FROM pg_stat_database d, pg_stat_archiver a
WHERE d.datname = current_database()
