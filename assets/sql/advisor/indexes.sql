-- A table's working indexes, each with the names under which plans show it.
SELECT c.relname, pg_get_indexdef(i.indexrelid), i.indisunique,
       ARRAY(
           SELECT part.relname::text
           FROM pg_partition_tree(i.indexrelid) JOIN pg_class part ON part.oid = relid
       )
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
WHERE i.indrelid = %s::oid AND i.indisvalid
