-- Every foreign key, that of the largest table first. The columns are the fields of ForeignKey.
SELECT k.conname, n.nspname, t.relname,
       ARRAY(
           SELECT quote_ident(attname) FROM unnest(k.conkey) WITH ORDINALITY AS u (attnum, place)
           JOIN pg_attribute a ON (a.attrelid, a.attnum) = (t.oid, u.attnum) ORDER BY place
       ),
       parent.relname, t.relkind = 'p'
FROM pg_constraint k
JOIN pg_class t ON t.oid = k.conrelid
JOIN pg_class parent ON parent.oid = k.confrelid
JOIN pg_namespace n ON n.oid = t.relnamespace
WHERE k.contype = 'f' AND k.conparentid = 0 AND n.nspname !~ '^pg_'
ORDER BY t.relpages DESC, t.relname, k.conname
