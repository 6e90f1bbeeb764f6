-- The name as SQL would read it, else a table of that name in any schema and letter case.
SELECT c.oid, c.oid::regclass::text, c.relkind IN ('i', 'I')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = to_regclass(%(name)s)
   OR lower(replace(%(name)s, '"', '')) IN (lower(c.relname), lower(n.nspname || '.' || c.relname))
ORDER BY c.oid = to_regclass(%(name)s) DESC, 2
LIMIT 1
