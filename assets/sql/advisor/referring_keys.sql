-- The foreign keys that have one of the names, or that refer to one of the tables.
SELECT k.conname, n.nspname, t.relname,
       ARRAY(
           SELECT attname::text FROM pg_attribute
           WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)
           ORDER BY array_position(k.conkey, attnum)
       )
FROM pg_constraint k
JOIN pg_class t ON t.oid = k.conrelid
JOIN pg_namespace n ON n.oid = t.relnamespace
WHERE k.contype = 'f' AND (k.conname = ANY (%(names)s::name[]) OR k.confrelid = ANY (%(tables)s::oid[]))
ORDER BY 1, 2, 3
