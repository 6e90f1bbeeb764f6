-- This database's costliest statements that an index could bear on, less the advisor's own.
SELECT query, sum(calls)::bigint, sum({total})
FROM {schema}.pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND query ~* '^(\s|\(|--[^\n]*\n|/\*.*?\*/)*(select|with|update|delete|merge)\M'
  AND query ~* '\m(from|update|merge)\M'
  AND query !~* '\m(pg_(catalog|class|index|attribute|extension|database|stat\w+)|information_schema|hypopg\w*)\M'
GROUP BY query
ORDER BY 3 DESC
LIMIT %s
