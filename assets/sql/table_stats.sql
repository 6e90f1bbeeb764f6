SELECT schemaname, relname, seq_scan, seq_tup_read, idx_scan, idx_tup_fetch, n_live_tup
FROM pg_stat_user_tables
ORDER BY seq_tup_read DESC, relname;
