-- Every index on the user's tables. The columns are the fields of Existing, in order. The index of
-- a partition is counted with that of its parent.
SELECT n.nspname, c.relname, t.relname, am.amname,
       ARRAY(
           SELECT ARRAY[
               pg_get_indexdef(i.indexrelid, k + 1, false),
               concat_ws(' ', i.indclass[k], i.indcollation[k]), i.indoption[k]::text
           ]
           FROM generate_series(0, i.indnkeyatts - 1) AS k ORDER BY k
       ),
       ARRAY(
           SELECT pg_get_indexdef(i.indexrelid, k, false) FROM generate_series(1, i.indnatts) AS k
       ),
       coalesce(pg_get_expr(i.indpred, i.indrelid), ''),
       i.indisvalid,
       i.indisunique OR i.indisexclusion OR i.indisreplident OR i.indisclustered OR c.relispartition
           OR EXISTS (SELECT FROM pg_constraint WHERE conindid = c.oid)
           OR NOT i.indisvalid AND (c.relkind = 'I' OR EXISTS (
               SELECT FROM pg_stat_progress_create_index
               WHERE datname = current_database() AND (relid = t.oid OR relid IS NULL)
           )),
       c.relkind = 'I', parts.scans, parts.bytes, pg_get_indexdef(c.oid)
FROM pg_index i
JOIN pg_class c ON c.oid = i.indexrelid
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_am am ON am.oid = c.relam,
LATERAL (
    SELECT sum(pg_stat_get_numscans(oid))::bigint AS scans,
           coalesce(sum(pg_relation_size(oid)), 0)::bigint AS bytes
    FROM (SELECT c.oid UNION SELECT relid FROM pg_partition_tree(c.oid) WHERE c.relkind = 'I') AS p
) AS parts
WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND NOT EXISTS (
    SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = t.oid AND deptype = 'e'
)
ORDER BY c.oid
