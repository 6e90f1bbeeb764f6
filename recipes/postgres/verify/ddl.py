"""The indexes that a script creates, as Postgres's own parser reads them."""

import re
from typing import NamedTuple

from recipes.postgres.verify.plan_summary import NodeSummary
from recipes.review.verify.evidence import Evidence

MAX_NAME_LENGTH = 63


class Index(NamedTuple):
    name: str
    table: str
    keys: list[str]
    """Columns, with an empty string for each expression."""
    included: list[str]
    replaces: bool
    """The script drops an index of this name first."""

    def is_read_by(self, node: NodeSummary, tables: set[str]) -> bool:
        """`tables` are all that the plans name: a partitioned one is not among them."""
        if not node.index_name or (node.relation != self.table and self.table in tables):
            return False
        if node.index_name == self.name:
            named = set(re.findall(r"\w+", node.index_condition))
            has_key = any(set(re.findall(r"\w+", key)) <= named for key in self.keys)
            return node.relation == self.table and (has_key or not named)
        named_by_postgres = node.relation != self.table or not self.name
        return named_by_postgres and self._could_be_called(node.index_name, node.relation)

    def _could_be_called(self, name: str, table: str) -> bool:
        """Postgres names an index `table_column_column_idx`, cut to length and numbered."""
        if not (found := re.fullmatch(r"(.+)_idx\d*", name)):
            return False
        if len(name.encode()) >= MAX_NAME_LENGTH - 2:
            return name.startswith(table[:20])
        parts = [table, *self.keys, *self.included]
        if all(parts):
            return found[1] == "_".join(parts)
        before = "_".join(parts[: parts.index("")])
        return found[1].startswith(f"{before}_")


class Script(NamedTuple):
    indexes: list[Index]
    errors: list[str]


def scripts(evidence: Evidence, texts: list[str]) -> list[Script]:
    """Cached by their text, since loading the parser takes longer than all the other checks."""
    if not any(texts):
        return [Script([], []) for _ in texts]
    parsed = evidence.kept(texts, lambda: [_parse(text) for text in texts])
    return [Script([Index(*each) for each in indexes], errors) for indexes, errors in parsed]


def _parse(text: str) -> Script:
    from recipes.postgres.sql.create_index import LIMIT, parse_script
    from recipes.postgres.sql.syntax import TooComplex

    if len(text) > LIMIT:
        return Script([], [f"It is larger than the limit of {LIMIT // 1024} KB."])
    script = Script([], [])
    dropped: set[str] = set()
    for each in parse_script(text):
        dropped.update(name[-1] for name in each.drops)
        if each.error and not isinstance(each.error, TooComplex):
            script.errors.append(f"{each.excerpt} does not parse: {each.error}.")
        elif index := each.index:
            name, keys, included = index.name or "", list(index.keys), list(index.included)
            script.indexes.append(Index(name, index.table, keys, included, name in dropped))
    return script
