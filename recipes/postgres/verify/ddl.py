"""The indexes that a script creates, as Postgres's own parser reads them."""

import re
from typing import Any, NamedTuple

from recipes.postgres.verify.plan_summary import Step
from recipes.review.verify.evidence import Evidence

LIMIT = 256 * 1024
LONGEST_NAME = 63


class Index(NamedTuple):
    name: str
    table: str
    keys: list[str]
    """Columns, with an empty string for each expression."""
    included: list[str]
    replaces: bool
    """The script drops an index of this name first."""

    def is_read_by(self, step: Step, tables: set[str]) -> bool:
        """`tables` are all that the plans name: a partitioned one is not among them."""
        if not step.index_name or (step.relation != self.table and self.table in tables):
            return False
        if step.index_name == self.name:
            return step.relation == self.table and self._can_answer(step.index_condition)
        partition = step.relation != self.table
        return (partition or not self.name) and self._could_be_called(
            step.index_name, step.relation
        )

    def _can_answer(self, condition: str) -> bool:
        named = set(re.findall(r"\w+", condition))
        return not named or any(set(re.findall(r"\w+", key)) <= named for key in self.keys)

    def _could_be_called(self, name: str, table: str) -> bool:
        """Postgres names an index `table_column_column_idx`, cut to length and numbered."""
        if not (found := re.fullmatch(r"(.+)_idx\d*", name)):
            return False
        if len(name.encode()) >= LONGEST_NAME - 2:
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
    """Kept by their text, since loading the parser takes longer than all the other checks."""
    if not any(texts):
        return [Script([], []) for _ in texts]
    parsed = evidence.kept(texts, lambda: [_parse(text) for text in texts])
    return [Script([Index(*each) for each in indexes], errors) for indexes, errors in parsed]


def _parse(text: str) -> Script:
    from recipes.postgres.sql import syntax
    from recipes.postgres.sql.script import split_script

    if len(text) > LIMIT:
        return Script([], [f"It is larger than the limit of {LIMIT // 1024} KB."])
    script = Script([], [])
    dropped: set[str] = set()
    for sql in (text[each.start : each.end] for each in split_script(text) if not each.is_comment):
        try:
            statements = [each.stmt for each in syntax.parse(sql).stmts]
        except syntax.TooComplex:
            continue
        except syntax.Unreadable as error:
            script.errors.append(f"`{' '.join(sql[:200].split())[:60]}` does not parse: {error}.")
            continue
        for each in statements:
            if each.HasField("index_stmt"):
                script.indexes.append(_index(each.index_stmt, dropped))
            for target in each.drop_stmt.objects:
                dropped.update(part.string.sval for part in target.list.items)
    return script


def _index(statement: Any, dropped: set[str]) -> Index:
    return Index(
        statement.idxname,
        statement.relation.relname,
        [each.index_elem.name for each in statement.index_params],
        [each.index_elem.name for each in statement.index_including_params],
        statement.idxname in dropped,
    )
