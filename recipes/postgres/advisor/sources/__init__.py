"""Where a workload comes from, besides a file: pg_stat_statements, or a server log."""
