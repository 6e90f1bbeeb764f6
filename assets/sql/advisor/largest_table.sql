-- Of the tables named, the one with the most rows: its place in the list, its rows and its bytes.
SELECT given.n, sum(CASE WHEN c.reltuples > 0 THEN c.reltuples ELSE bytes / 100 END)::float8,
       sum(bytes)::bigint
FROM unnest(%s::text[]) WITH ORDINALITY AS given (name, n),
     to_regclass(name) AS root,
     LATERAL (SELECT root AS oid UNION SELECT relid FROM pg_partition_tree(root)) AS part
     JOIN pg_catalog.pg_class c ON c.oid = part.oid,
     pg_relation_size(c.oid) AS bytes
WHERE c.relkind IN ('r', 'm')
GROUP BY given.n
ORDER BY 2 DESC
LIMIT 1
