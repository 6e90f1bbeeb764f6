-- Those between the given tables. The columns are the fields of Join, in order.
SELECT conrelid, keys.columns, confrelid, keys.referenced
FROM pg_constraint, LATERAL (
    SELECT array_agg(quote_ident(a.attname) ORDER BY n), array_agg(quote_ident(b.attname) ORDER BY n)
    FROM unnest(conkey, confkey) WITH ORDINALITY AS k (here, there, n)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, here)
    JOIN pg_attribute b ON (b.attrelid, b.attnum) = (confrelid, there)
) AS keys (columns, referenced)
WHERE contype = 'f' AND conrelid = ANY ($1::oid[]) AND confrelid = ANY ($1::oid[])
ORDER BY oid
