"""A b-tree refuses a row whose entry is longer than a third of a page."""

from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.sql.index import Index, quote

MAX_ENTRY_BYTES = 2704
BYTES_PER_CHARACTER = 4
_SHORTENING = ("(md5(", '("left"(', '("right"(', "(sha2")
_UNBOUNDED = """SELECT coalesce(bool_or(
    (typcategory IN ('S', 'A') AND typlen < 0 OR typname IN ('bytea', 'jsonb', 'tsvector'))
    AND (typcategory = 'A' OR greatest(%s, typtypmod) NOT BETWEEN 0 AND %s)), false)
    FROM pg_catalog.pg_type WHERE oid = %s::oid"""


async def long_value_warning(session: Session, index: Index) -> str:
    if index.method != "btree":
        return ""
    keys = [key for key in index.keys if not key.sql.startswith(_SHORTENING)]
    stored = [(key.sql, key.columns) for key in keys] + [(quote(c), (c,)) for c in index.include]
    unbounded: list[str] = []
    for sql, columns in stored:
        if await _is_unbounded(session, index, sql):
            sources = [await _is_unbounded(session, index, quote(c)) for c in columns]
            unbounded += [sql] if any(sources) else []
    if not (names := list(dict.fromkeys(unbounded))):
        return ""
    return (
        f"{' and '.join(names)} {'has' if len(names) == 1 else 'have'} no length limit: with this "
        f"index, a value over about {MAX_ENTRY_BYTES:,} bytes (compressed) will be refused."
    )


async def _is_unbounded(session: Session, index: Index, sql: str) -> bool:
    # The alias keeps this statement out of a later --top.
    probe = f"SELECT {sql} AS opsconsole_key FROM {index.table} LIMIT 0"
    result = (await session.connection.execute(probe)).pgresult
    assert result
    longest = MAX_ENTRY_BYTES // BYTES_PER_CHARACTER
    return bool((await session.rows(_UNBOUNDED, result.fmod(0), longest, result.ftype(0)))[0][0])
