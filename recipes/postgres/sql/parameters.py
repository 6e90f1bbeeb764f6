"""Queries with $1 parameters."""

import re
from collections.abc import Mapping, Sequence

# pg_stat_statements turns `interval '1 day'` into `interval $1`, which is not SQL.
_TYPED = re.compile(
    r"""('[^']*'|"[^"]*"|--[^\n]*)
      | \b(interval|date|timestamptz|timetz|uuid|jsonb?|inet|cidr|numeric|decimal|text|varchar
          |bool(?:ean)?|int(?:eger|[248])?|bigint|smallint|real|float[48]?|double\s+precision
          |bytea|point|tsquery|money|\w+range
          |time(?:stamp)?(?:\s*\(\d\))?(?:\s+with(?:out)?\s+time\s+zone)?)
        \s+(\$\d+)
        ((?:\s+(?:year|month|day|hour|minute|second)\b(?:\s+to\s+\w+)?)?)
      | \bextract\s*\(\s*(\$\d+)\s+from\b""",
    re.IGNORECASE | re.VERBOSE,
)


def parameter_tokens(sql: str) -> list[tuple[int, int, int]]:
    """Each parameter's number, and where it starts and ends in the UTF-8 of the text."""
    from postgast import pg_query_pb2 as pb
    from postgast import scan

    data = sql.encode()
    tokens = [token for token in scan(sql).tokens if token.token == pb.PARAM]
    return [(int(data[each.start + 1 : each.end]), each.start, each.end) for each in tokens]


def replace_parameters(sql: str, texts: Mapping[int, str]) -> str:
    data = sql.encode()
    for number, start, end in reversed(parameter_tokens(sql)):
        if number in texts:
            data = data[:start] + texts[number].encode() + data[end:]
    return data.decode()


def literals(values: Mapping[int, str | None]) -> dict[int, str]:
    from psycopg.sql import quote

    return {number: quote(value) for number, value in values.items()}


def with_values(sql: str, values: Sequence[str | None]) -> str:
    """Each value becomes an untyped literal, whose type Postgres infers as for a parameter."""
    return replace_parameters(sql, literals(dict(enumerate(values, 1))))


def string_value(literal: str) -> str:
    """The text between single quotes. A number is returned as it is."""
    return literal[1:-1].replace("''", "'") if literal.startswith("'") else literal


def denormalised(sql: str) -> str:
    """A text from pg_stat_statements as SQL that can be prepared."""

    def rewrite(found: re.Match[str]) -> str:
        if found[2]:
            return f"{found[3]}::{found[2]}{found[4]}"
        return found[1] or f"pg_catalog.extract({found[5]},"

    return _TYPED.sub(rewrite, sql)
