-- The copy's owner is no superuser, so that the source's functions and queries can't reach this
-- machine's files or programs. This is the one thing that the search needs a superuser for.
CREATE SCHEMA opsconsole;
GRANT USAGE ON SCHEMA opsconsole TO PUBLIC;
CREATE FUNCTION opsconsole.switch_indexes(wanted oid[], changed oid[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    UPDATE pg_catalog.pg_index
    SET indcheckxmin = false,
        indisvalid = indexrelid = ANY (wanted), indisready = indexrelid = ANY (wanted)
    WHERE indexrelid = ANY (changed) AND indrelid >= 16384
$$;
