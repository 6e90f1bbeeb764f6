"""Queries with $1 parameters."""

import re
from collections.abc import Sequence

from postgast import pg_query_pb2 as pb
from postgast import scan
from psycopg.sql import quote

# pg_stat_statements turns `interval '1 day'` into `interval $1`, which is not SQL.
_TYPED = re.compile(
    r"""('[^']*'|"[^"]*")
      | \b(interval|date|timestamptz|time(?:stamp)?(?:\s+with(?:out)?\s+time\s+zone)?)\s+(\$\d+)
      | \bextract\s*\(\s*(\$\d+)\s+from\b""",
    re.IGNORECASE | re.VERBOSE,
)


def with_values(sql: str, values: Sequence[str | None]) -> str:
    """Each value becomes an untyped literal, whose type Postgres infers as for a parameter."""
    data = sql.encode()
    for token in reversed(scan(sql).tokens):
        if token.token == pb.PARAM and (number := int(data[token.start + 1 : token.end])):
            data = data[: token.start] + quote(values[number - 1]).encode() + data[token.end :]
    return data.decode()


def denormalised(sql: str) -> str:
    """A text from pg_stat_statements as SQL that can be prepared."""

    def rewrite(found: re.Match[str]) -> str:
        if found[2]:
            return f"{found[3]}::{found[2]}"
        return found[1] or f"pg_catalog.extract({found[4]},"

    return _TYPED.sub(rewrite, sql)
