"""What the text of a query or a function mentions: words, tables, and the columns that it joins."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from postgast import pg_query_pb2 as pb
from postgast import walk

from recipes.postgres.sql import syntax
from recipes.postgres.sql.index import quote

# A column as a query spells it: the table's name or alias, if it has one, and its own name.
Reference = tuple[str | None, str]

_WORD = re.compile(r"\w[\w$]*")


class Words:
    """A cheap test of whether a text may name something. It errs on the side of yes."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words = set(_WORD.findall(text.lower()))

    def __contains__(self, name: str) -> bool:
        if _WORD.fullmatch(name):
            return name.lower() in self._words
        return name.replace('"', '""') in self._text


class Mentions:
    def __init__(self, sql: str) -> None:
        try:
            self._nodes: list[Any] = [node for _, node in walk(syntax.parse(sql))]
        except syntax.Unreadable:
            self._nodes = []

    @property
    def parsed(self) -> bool:
        return bool(self._nodes)

    @property
    def tables(self) -> list[tuple[str, str]]:
        """The alias of each, and its name as SQL."""
        found = (node for node in self._nodes if isinstance(node, pb.RangeVar))
        return [(node.alias.aliasname or node.relname, _name(node)) for node in found]

    @property
    def deleted_from(self) -> list[str]:
        return [_name(node.relation) for node in self._nodes if isinstance(node, pb.DeleteStmt)]

    def equalities(self) -> Iterator[tuple[Reference, Reference]]:
        for node in self._nodes:
            sides: list[Any] = []
            if isinstance(node, pb.A_Expr) and [n.string.sval for n in node.name] == ["="]:
                sides = [node.lexpr, node.rexpr]
            elif isinstance(node, pb.SubLink):  # a IN (SELECT b …)
                targets = node.subselect.select_stmt.target_list
                sides = [node.testexpr, *(target.res_target.val for target in targets)]
            elif isinstance(node, pb.JoinExpr):
                for column in node.using_clause:
                    yield (None, column.string.sval), (None, column.string.sval)
            yield from itertools.combinations(filter(None, map(_reference, sides)), 2)


def _name(table: pb.RangeVar) -> str:
    return ".".join(quote(part) for part in (table.schemaname, table.relname) if part)


def _reference(node: pb.Node) -> Reference | None:
    names = [field.string.sval for field in node.column_ref.fields]
    if not names or not all(names):
        return None
    return names[-2] if len(names) > 1 else None, names[-1]
