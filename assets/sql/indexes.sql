-- The indexes of one table, and those with the given ids. An index that is dropped and made again
-- gets another id.
SELECT * FROM (
    SELECT concat_ws('/', database.oid, indexrelid, index.relname) AS id,
           nspname, index.relname, "table".relname, indisvalid, pg_get_indexdef(indexrelid),
           coalesce(indrelid = to_regclass(%(table)s), false) AS on_table
    FROM pg_index
    JOIN pg_class AS index ON index.oid = indexrelid
    JOIN pg_class AS "table" ON "table".oid = indrelid
    JOIN pg_namespace ON pg_namespace.oid = index.relnamespace
    JOIN pg_database AS database ON datname = current_database()
    ORDER BY indexrelid
) AS indexes
WHERE on_table OR id = ANY(%(ids)s);
