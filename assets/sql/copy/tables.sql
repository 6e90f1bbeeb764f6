-- The fields of Table, as JSON. A partitioned table has the size and the rows of its partitions.
SELECT jsonb_build_object(
    'oid', c.oid::bigint,
    'name', c.oid::regclass::text,
    'kind', c.relkind,
    'partition_of', (
        SELECT format('%s %s', inhparent::regclass, pg_get_expr(c.relpartbound, c.oid))
        FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition
    ),
    'partition_key', CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END,
    'root', coalesce(pg_partition_root(c.oid)::oid, c.oid)::bigint,
    'readable', has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE'),
    'has_policies', c.relrowsecurity,
    'rows_hidden', row_security_active(c.oid),
    'rows', size.rows, 'size_bytes', size.bytes, 'index_bytes', size.index_bytes,
    'unique_columns', ARRAY(
        SELECT quote_ident(attname)
        FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
        WHERE indrelid = c.oid AND indisunique AND indnkeyatts = 1 AND indpred IS NULL
    ),
    'columns', ARRAY(
        SELECT jsonb_build_object(
            'name', quote_ident(attname),
            'type', format_type(atttypid, atttypmod),
            'category', t.typcategory,
            'collation', (
                SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname)
                FROM pg_collation o WHERE o.oid = attcollation AND o.oid <> t.typcollation
            ),
            'not_null', attnotnull,
            'generated', CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END
        )
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum
    )
)
FROM pg_class c, LATERAL (
    SELECT coalesce(sum(CASE WHEN reltuples > 0 THEN reltuples ELSE pg_relation_size(oid) / 100 END), 0) AS rows,
           coalesce(sum(pg_table_size(oid)), 0) AS bytes,
           coalesce(sum(pg_indexes_size(oid)), 0) AS index_bytes
    FROM pg_class leaf
    WHERE leaf.relkind IN ('r', 'm')
      AND leaf.oid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)))
) AS size
WHERE c.oid = ANY ($1::oid[]) AND c.oid >= 16384 AND c.relkind IN ('r', 'p', 'm', 'f')
ORDER BY c.oid
