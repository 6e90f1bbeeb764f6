-- The relations on the way to a table in pgAdmin's tree: a partition sits under its parents.
WITH RECURSIVE path AS (
    SELECT c.oid, 0 AS height
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = %(schema)s AND c.relname = %(table)s
    UNION ALL
    SELECT i.inhparent, path.height + 1
    FROM path
    JOIN pg_class c ON c.oid = path.oid AND c.relispartition
    JOIN pg_inherits i ON i.inhrelid = c.oid
)
SELECT c.relnamespace, c.oid, c.relkind
FROM path
JOIN pg_class c USING (oid)
ORDER BY path.height DESC
