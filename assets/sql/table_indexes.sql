-- A table's own indexes: those of its constraints can't be dropped or made by CREATE INDEX.
SELECT nspname, index.relname, pg_get_indexdef(indexrelid)
FROM pg_index
JOIN pg_class AS index ON index.oid = indexrelid
JOIN pg_namespace ON pg_namespace.oid = index.relnamespace
WHERE indrelid = to_regclass(%s)
  AND indisvalid
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND conrelid = indrelid)
ORDER BY indexrelid DESC;
