-- ANALYZE and CREATE INDEX overwrite the row counts in pg_class in place, which no rollback undoes.
-- After this they overwrite row versions of this transaction's own, which a rollback discards.
UPDATE pg_class c SET reltuples = c.reltuples
FROM pg_namespace n
WHERE n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'm', 'i')
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
