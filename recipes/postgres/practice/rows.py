"""Whether a rewritten query returns the original's rows, and how they differ."""

from collections import Counter

from recipes.postgres.plans.units import counted
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.syntax import parse

Row = tuple[str, ...]

MAX_ROWS = 10_000  # far more than any exercise returns
SHOWN_LENGTH = 70


async def fetch_rows(connection: Connection, sql: str) -> list[Row]:
    # As a subquery it can't write, as SELECT INTO or a DELETE in a WITH clause would.
    found = await connection.execute(f"SELECT * FROM ({sql}\n) AS result LIMIT {MAX_ROWS}")
    rows = await found.fetchall()
    return [tuple("NULL" if value is None else str(value) for value in row) for row in rows]


def is_ordered(sql: str) -> bool:
    return bool(parse(sql).stmts[0].stmt.select_stmt.sort_clause)


def difference(wanted: list[Row], found: list[Row], *, ordered: bool) -> str | None:
    if wanted and found and len(wanted[0]) != len(found[0]):
        return f"It has {counted(len(found[0]), 'column')}, and the original has {len(wanted[0])}."
    missing, extra = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
    if not (missing or extra):
        if ordered and wanted != found:
            return "The rows are the same, but in another order. Keep the ORDER BY."
        return None
    amount = counted(len(found), "row") + (" or more" if len(found) == MAX_ROWS else "")
    sentences = [f"It returns {amount}, and the original {len(wanted):,}."]
    for label, rows in (("Missing", missing), ("Extra", extra)):
        if rows:
            sentences.append(f"{label}: {rows.total():,}, such as {_shown(next(iter(rows)))}.")
    return " ".join(sentences)


def _shown(row: Row) -> str:
    text = ", ".join(row)
    return f"({text})" if len(text) <= SHOWN_LENGTH else f"({text[:SHOWN_LENGTH]}…)"
