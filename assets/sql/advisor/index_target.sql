SELECT n.nspname, t.relname, t.relkind = 'p', i.indexprs IS NOT NULL, i.indisunique,
       pg_get_indexdef(i.indexrelid)
FROM pg_index i
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_namespace n ON n.oid = t.relnamespace
WHERE i.indexrelid = %s::oid
