-- A table's working indexes. Each key is a sort key with its operator class, and `parts` are the
-- names under which plans show the index of a partitioned table.
SELECT c.relname, i.indisunique,
       ARRAY(
           SELECT part.relname::text
           FROM pg_partition_tree(i.indexrelid) JOIN pg_class part ON part.oid = relid
       ) AS parts,
       am.amname,
       ARRAY(
           SELECT ARRAY[
               pg_get_indexdef(i.indexrelid, n + 1, false)
                   || CASE WHEN i.indoption[n] & 1 > 0 THEN ' DESC' ELSE '' END
                   || CASE WHEN i.indoption[n] & 2 > 0 THEN ' NULLS FIRST' ELSE ' NULLS LAST' END,
               CASE WHEN opcdefault THEN '' ELSE opcname::text END
           ]
           FROM generate_series(0, i.indnkeyatts - 1) AS n
           JOIN pg_opclass o ON o.oid = i.indclass[n]
           ORDER BY n
       ) AS keys,
       ARRAY(
           SELECT attname::text FROM pg_attribute
           WHERE attrelid = i.indexrelid AND attnum > i.indnkeyatts
           ORDER BY attnum
       ) AS included,
       pg_get_expr(i.indpred, i.indrelid)
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am am ON am.oid = c.relam
WHERE i.indrelid = %s::oid AND i.indisvalid
