"""Postgres's own parser, behind the limits that keep it from overflowing its stack."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from postgast.pg_query_pb2 import ParseResult

# Each word or operator can deepen the tree by a level, which the parser walks recursively.
MAX_WORDS = 8000


class Unreadable(Exception):
    """Not SQL, or more than the parser can take."""


class TooComplex(Unreadable):
    """It may well be valid, but only the server can tell."""


def parse(sql: str) -> ParseResult:
    import postgast
    from google.protobuf.message import DecodeError

    if "\0" in sql:
        raise Unreadable("it holds a NUL character")
    try:
        if len(sql) > MAX_WORDS and _words(sql) > MAX_WORDS:
            raise TooComplex(f"it has more than {MAX_WORDS} words and operators")
        return postgast.parse(sql)
    except postgast.PgQueryError as error:
        raise Unreadable(_with_invisible_named(error.message[:200])) from error
    except UnicodeError as error:
        raise Unreadable("it is not valid UTF-8") from error
    except DecodeError as error:
        raise TooComplex("it is nested too deeply") from error


def _with_invisible_named(message: str) -> str:
    """Postgres reads a no-break space as a letter, so its message alone shows nothing wrong."""
    for character in message:
        if character != " " and unicodedata.category(character) in ("Zs", "Cf"):
            name = f"U+{ord(character):04X}, {unicodedata.name(character, 'unnamed').lower()}"
            return f"{message}, which holds an invisible character ({name})"
    return message


def _words(sql: str) -> int:
    """Constants and commas don't count, so that a long IN list passes."""
    import postgast
    from postgast import pg_query_pb2 as pb

    flat = (pb.ICONST, pb.FCONST, pb.SCONST, pb.PARAM, pb.ASCII_44)
    return sum(token.token not in flat for token in postgast.scan(sql).tokens)
