-- What SQL text can name, less what came with the server (an oid under 16384). Operators and casts
-- are used without a name. The columns are the fields of Named, in order.
SELECT o.catalog, o.oid, coalesce(n.nspname, ''), o.name, o.is_relation
FROM (
    SELECT tableoid, oid, relnamespace, relname::text, true FROM pg_class
    WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relpersistence <> 't'
    UNION ALL
    SELECT t.tableoid, t.oid, typnamespace, typname, false FROM pg_type t
    WHERE t.oid >= 16384 AND (typtype IN ('e', 'd', 'r', 'm')
        OR EXISTS (SELECT FROM pg_class c WHERE c.oid = typrelid AND relkind = 'c'))
    UNION ALL SELECT tableoid, oid, pronamespace, proname, false FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, collnamespace, collname, false FROM pg_collation
    WHERE oid >= 16384 OR collname ~ '[_.-]'
    UNION ALL SELECT tableoid, oid, cfgnamespace, cfgname, false FROM pg_ts_config WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, dictnamespace, dictname, false FROM pg_ts_dict WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, oprnamespace, NULL, false FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, NULL, NULL, false FROM pg_cast WHERE oid >= 16384
) AS o (catalog, oid, namespace, name, is_relation)
LEFT JOIN pg_namespace n ON n.oid = o.namespace
WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (o.catalog, o.oid, 'e'))
