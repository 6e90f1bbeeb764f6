WITH own AS (
    SELECT c.oid, c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f', 'i', 'I')
      AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
)
SELECT oid::regclass::text, relkind NOT IN ('i', 'I') FROM own
UNION
SELECT quote_ident(attname), false FROM pg_attribute JOIN own ON own.oid = attrelid
WHERE attnum > 0 AND NOT attisdropped AND relkind NOT IN ('i', 'I')
LIMIT 50000
