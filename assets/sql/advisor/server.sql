SELECT current_user, current_setting('is_superuser')::bool,
       current_setting('transaction_read_only')::bool,
       (SELECT jsonb_object_agg(extname, extnamespace::regnamespace::text) FROM pg_extension),
       current_setting('max_parallel_workers_per_gather')::int
