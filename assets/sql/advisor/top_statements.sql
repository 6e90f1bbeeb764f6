-- This database's statements, summed over roles, and then over entries with the same text, which
-- differ only in the types of their parameters. The names of the columns follow the extension's
-- version, which an upgrade of the server leaves as it was.
SELECT query, sum(calls)::bigint, sum(ms), sum(rows)::bigint,
       (array_agg(queryid ORDER BY ms DESC))[1]
FROM (
    SELECT queryid, min(query) AS query, sum(calls) AS calls, sum(rows) AS rows,
           sum(coalesce(fields ->> 'total_exec_time', fields ->> 'total_time')::float8) AS ms
    FROM {schema}.pg_stat_statements AS s, to_jsonb(s) AS fields
    WHERE dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
      AND calls > 0
    GROUP BY queryid
) AS statements
GROUP BY query
