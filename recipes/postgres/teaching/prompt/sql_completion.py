"""Completing a word at the SQL prompt."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

KEYWORDS = (
    "ANALYZE", "AND", "BETWEEN", "BUFFERS", "COUNT", "CREATE", "DESC", "DISTINCT", "DROP", "EXISTS",
    "EXPLAIN", "FROM", "GROUP BY", "HAVING", "INCLUDE", "INDEX", "JOIN", "LIKE", "LIMIT", "NULL",
    "OFFSET", "ORDER BY", "RESET", "ROLLBACK", "SELECT", "SET", "SHOW", "STATISTICS", "USING",
    "VERBOSE", "WHERE", "enable_bitmapscan", "enable_hashjoin", "enable_indexscan",
    "enable_nestloop", "enable_seqscan", "work_mem",
    "\\changes", "\\d", "\\di", "\\keep", "\\reset", "\\undo", "\\write",
)  # fmt: skip
_BEFORE_A_TABLE = re.compile(r"(?i)(?:\b(?:from|join|table)|\bindex\b.*\bon|\\di?)\s+$")


@dataclass(frozen=True)
class Names:
    """As SQL must spell them."""

    tables: Sequence[str] = ()
    others: Sequence[str] = ()


@dataclass(frozen=True)
class Completion:
    typed: str
    """The end of the text, which `replacement` takes the place of."""
    replacement: str
    candidates: tuple[str, ...]


def complete(text: str, names: Names) -> Completion:
    """Complete the last word of `text`, as far as all its candidates agree."""
    text = text[-500:]
    word = re.split(r'[^\w."\\:]', text)[-1]
    pool = [*names.tables]
    if not _BEFORE_A_TABLE.search(text.removesuffix(word)):
        pool += [*names.others, *KEYWORDS] if word else []
    found = _matches(word, pool)
    if not found and "." in word:  # a column after its table's alias
        word = word.rpartition(".")[2]
        found = _matches(word, names.others)
    shared = os.path.commonprefix(found)  # noqa: RUF071 (these are words, not paths)
    longer = len(found) == 1 or len(_plain(shared)) > len(_plain(word))
    return Completion(word, shared if longer else word, tuple(found))


def _matches(word: str, pool: Sequence[str]) -> list[str]:
    start = _plain(word)
    return sorted(
        {
            name
            for name in pool
            if _plain(name).startswith(start) or _plain(name).rpartition(".")[2].startswith(start)
        }
    )


def _plain(name: str) -> str:
    return name.replace('"', "").lower()
