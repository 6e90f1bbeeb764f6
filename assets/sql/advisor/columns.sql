-- Autovacuum never analyzes a partitioned table, so its largest partition can stand in for it.
-- The columns are the fields of Column, in order. A negative n_distinct is a share of the rows.
SELECT a.attname, base.typname, base.typcategory,
       CASE WHEN a.attlen > 0 THEN a.attlen ELSE coalesce(nullif(stats.avg_width, 0), 32) END,
       stats.n_distinct * CASE WHEN stats.n_distinct < 0 THEN -(%(rows)s::float8) ELSE 1 END,
       coalesce(stats.null_frac, 0),
       EXISTS (
           SELECT FROM pg_constraint
           WHERE conrelid = a.attrelid AND contype IN ('f', 'p') AND a.attnum = ANY (conkey)
       ),
       coalesce(stats.correlation, 0), coalesce(stats.most_common_freqs[1], 0)
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
LEFT JOIN LATERAL (
    SELECT s.avg_width, s.n_distinct, s.null_frac, s.correlation, s.most_common_freqs
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname) = (n.nspname, c.relname, a.attname)
    WHERE c.oid IN (%(table)s::oid, %(leaf)s::oid)
    ORDER BY c.oid = a.attrelid DESC
    LIMIT 1
) AS stats ON true
WHERE a.attrelid = %(table)s::oid AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
