-- Statements that make the given objects, other than tables. The columns are the fields of
-- Definition, in order: what it is, the statements to try in turn, and whether it takes a superuser.
WITH needed (catalog, id) AS (SELECT * FROM unnest($1::oid[], $2::oid[])),
types AS (
    SELECT t.*, format_type(t.oid, NULL) AS name
    FROM pg_type t JOIN needed ON (catalog, id) = (t.tableoid, t.oid) WHERE t.oid >= 16384
),
collations AS (
    SELECT c.*, format('%s.%I', collnamespace::regnamespace, collname) AS name,
           coalesce(f ->> 'colllocale', f ->> 'colliculocale', f ->> 'collcollate') AS locale,
           f ->> 'collicurules' AS rules
    FROM pg_collation c, to_jsonb(c) AS f
),
statements (rank, catalog, id, attempts) AS (
    SELECT 1, tableoid, oid, ARRAY[format('CREATE SCHEMA IF NOT EXISTS %I', nspname)]
    FROM pg_namespace WHERE nspname !~ '^pg_'

    UNION ALL
    SELECT 2, 'pg_collation'::regclass, oid, ARRAY[
        CASE collprovider
            WHEN 'i' THEN format(
                'CREATE COLLATION IF NOT EXISTS %s (provider = icu, locale = %L, deterministic = %s%s)',
                name, locale, collisdeterministic::text, ', rules = ' || quote_literal(rules))
            ELSE format(
                'CREATE COLLATION IF NOT EXISTS %s (lc_collate = %L, lc_ctype = %L)',
                name, locale, coalesce(collctype::text, locale))
        END,
        format('CREATE COLLATION %s (provider = icu, locale = %L)', name, split_part(locale, '.', 1))
    ]
    FROM collations WHERE locale IS NOT NULL

    UNION ALL
    SELECT 3, 'pg_type'::regclass, t.oid, ARRAY[format('CREATE TYPE %s AS ENUM (%s)', name, (
        SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
        FROM pg_enum WHERE enumtypid = t.oid
    ))]
    FROM types t WHERE typtype = 'e'

    UNION ALL
    SELECT 3, 'pg_type'::regclass, t.oid, ARRAY[concat_ws(' ',
        'CREATE DOMAIN', name, 'AS', format_type(typbasetype, typtypmod),
        (SELECT 'COLLATE ' || c.name FROM collations c WHERE c.oid = typcollation),
        'DEFAULT ' || pg_get_expr(typdefaultbin, 0)
    )]
    FROM types t WHERE typtype = 'd'

    UNION ALL
    SELECT 3, 'pg_type'::regclass, t.oid, ARRAY[format('CREATE TYPE %s AS (%s)', name, (
        SELECT string_agg(concat_ws(' ',
            quote_ident(attname), format_type(atttypid, atttypmod),
            (SELECT 'COLLATE ' || c.name FROM collations c WHERE c.oid = attcollation)
        ), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped
    ))]
    FROM types t JOIN pg_class r ON r.oid = typrelid WHERE relkind = 'c'

    UNION ALL
    SELECT 3, 'pg_type'::regclass, t.oid, ARRAY[format('CREATE TYPE %s AS RANGE (%s)', name, concat_ws(', ',
        'subtype = ' || format_type(rngsubtype, NULL),
        'subtype_diff = ' || nullif(rngsubdiff::oid, 0)::regproc,
        (SELECT 'collation = ' || c.name FROM collations c WHERE c.oid = rngcollation)
    ))]
    FROM types t JOIN pg_range ON rngtypid = t.oid

    UNION ALL  -- it goes on from where the source's is, or from far beyond if that can't be read
    SELECT 4, 'pg_class'::regclass, seqrelid, ARRAY[format(
        'CREATE SEQUENCE %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s',
        seqrelid::regclass, seqincrement, seqmin, seqmax,
        least(seqmax, greatest(seqmin, CASE
            WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') AND NOT pg_is_in_recovery()
            THEN coalesce(pg_sequence_last_value(seqrelid)::numeric + seqincrement, seqstart)
            ELSE seqmax / 2 + seqmin / 2
        END))
    )]
    FROM pg_sequence WHERE seqrelid = ANY ($2::oid[])

    UNION ALL
    SELECT 5, tableoid, oid, ARRAY[pg_get_functiondef(oid)]
    FROM pg_proc WHERE prokind <> 'a' AND oid >= 16384 AND oid = ANY ($2::oid[])

    UNION ALL
    SELECT 6, p.tableoid, p.oid, ARRAY[format(
        'CREATE AGGREGATE %s.%I (%s) (%s)', pronamespace::regnamespace, proname,
        coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'),
        concat_ws(', ',
            'sfunc = ' || aggtransfn, 'stype = ' || format_type(aggtranstype, NULL),
            'finalfunc = ' || nullif(aggfinalfn::oid, 0)::regproc,
            'combinefunc = ' || nullif(aggcombinefn::oid, 0)::regproc,
            'initcond = ' || quote_literal(agginitval),
            CASE WHEN aggfinalextra THEN 'finalfunc_extra' END,
            CASE WHEN proparallel = 's' THEN 'parallel = safe' END)
    )]
    FROM pg_proc p JOIN pg_aggregate ON aggfnoid = p.oid WHERE p.oid >= 16384

    UNION ALL
    SELECT 6, o.tableoid, o.oid, ARRAY[format(
        'CREATE OPERATOR %s.%s (%s)', oprnamespace::regnamespace, oprname,
        concat_ws(', ',
            'function = ' || oprcode,
            'leftarg = ' || format_type(nullif(oprleft, 0), NULL),
            'rightarg = ' || format_type(nullif(oprright, 0), NULL),
            'restrict = ' || nullif(oprrest::oid, 0)::regproc,
            'join = ' || nullif(oprjoin::oid, 0)::regproc)
    )]
    FROM pg_operator o WHERE o.oid >= 16384 AND oprcode::oid <> 0

    UNION ALL
    SELECT 6, tableoid, oid, ARRAY[format(
        'CREATE CAST (%s AS %s) %s %s', format_type(castsource, NULL), format_type(casttarget, NULL),
        CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure
                        WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
        CASE castcontext WHEN 'a' THEN 'AS ASSIGNMENT' WHEN 'i' THEN 'AS IMPLICIT' END
    )]
    FROM pg_cast WHERE oid >= 16384

    UNION ALL
    SELECT 6, d.tableoid, d.oid, ARRAY[format(
        'CREATE TEXT SEARCH DICTIONARY %s (template = %s.%I%s)',
        d.oid::regdictionary, tmplnamespace::regnamespace, tmplname, ', ' || dictinitoption
    )]
    FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = dicttemplate WHERE d.oid >= 16384

    UNION ALL
    SELECT 7, c.tableoid, c.oid, ARRAY[format(
        'CREATE TEXT SEARCH CONFIGURATION %s (parser = %s.%I); %s',
        c.oid::regconfig, prsnamespace::regnamespace, prsname, (
            SELECT string_agg(format(
                'ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s',
                c.oid::regconfig, alias, dictionaries), '; ')
            FROM ts_token_type(cfgparser), LATERAL (
                SELECT string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno)
                FROM pg_ts_config_map WHERE mapcfg = c.oid AND maptokentype = tokid
            ) AS map (dictionaries)
            WHERE dictionaries IS NOT NULL
        )
    )]
    FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = cfgparser WHERE c.oid >= 16384

    UNION ALL
    SELECT 8, tableoid, oid, ARRAY[format(
        'CREATE VIEW %s %s AS %s', oid::regclass,
        CASE WHEN reloptions::text ~ 'security_barrier=(t|on)' THEN 'WITH (security_barrier)' END,
        pg_get_viewdef(oid)
    )]
    FROM pg_class WHERE relkind = 'v' AND oid >= 16384 AND oid = ANY ($2::oid[])

    UNION ALL  -- the room left in each page decides which updates are HOT
    SELECT 9, tableoid, oid, ARRAY[format('ALTER TABLE %s SET (%s)', oid::regclass, option)]
    FROM pg_class, unnest(reloptions) AS option
    WHERE relkind IN ('r', 'm') AND option ~ '^(fillfactor|parallel_workers|toast_tuple_target)=\d+$'
)
SELECT pg_describe_object(catalog, id, 0), attempts, catalog = 'pg_collation'::regclass
FROM statements JOIN needed USING (catalog, id)
ORDER BY rank, id
