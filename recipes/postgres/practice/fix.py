"""Reading a learner's answer, and refusing what is no fix."""

import re
from dataclasses import dataclass
from typing import Any

from recipes.postgres.practice.templates import NO_INDEX_HELPS
from recipes.postgres.sql.script import split_script
from recipes.postgres.sql.syntax import Unreadable, parse

MAX_STATEMENTS = 20
ALLOWED = "Use CREATE INDEX, ANALYZE, CREATE STATISTICS, or a rewritten SELECT."
_CHANGES_DATA = "A fix must leave the data as it is."
_STORES_ROWS = "A stored copy of the result goes out of date with the next write."
REFUSALS = {
    "insert_stmt": _CHANGES_DATA,
    "update_stmt": _CHANGES_DATA,
    "delete_stmt": _CHANGES_DATA,
    "merge_stmt": _CHANGES_DATA,
    "truncate_stmt": _CHANGES_DATA,
    "create_stmt": _STORES_ROWS,
    "create_table_as_stmt": _STORES_ROWS,
    "variable_set_stmt": "A setting affects every other query too, so it doesn't count as a fix.",
    "drop_stmt": "Each attempt starts from the original tables, so there is nothing to drop.",
    "transaction_stmt": "Each attempt has a transaction of its own, which is rolled back.",
    "explain_stmt": "Leave EXPLAIN out: the check shows the plan of your fix.",
}
INDEX_EXTENSIONS = ("pg_trgm", "btree_gin", "btree_gist", "bloom")


class InvalidFix(Exception):
    def __init__(self, reason: str, headline: str, *details: str) -> None:
        super().__init__(headline)
        self.reason, self.headline, self.details = reason, headline, details


@dataclass(frozen=True)
class Fix:
    statements: tuple[str, ...] = ()
    query: str | None = None
    """The rewritten query, if there is one."""


def says_no_index_helps(answer: str) -> bool:
    """Whether the answer is that phrase alone, in any case, or as a comment."""
    return re.findall(r"\w+", answer.lower()) == NO_INDEX_HELPS.lower().split()


def read_fix(answer: str) -> Fix:
    texts = [answer[part.start : part.end] for part in split_script(answer) if not part.is_comment]
    if len(texts) > MAX_STATEMENTS:
        raise InvalidFix("refused", f"A fix has at most {MAX_STATEMENTS} statements.")
    statements, queries = [], []
    for text in texts:
        try:
            tree = parse(text)
        except Unreadable as error:
            raise InvalidFix(
                "error",
                f"This can't be read as SQL: {error}.",
                "Separate statements with semicolons. An index is: CREATE INDEX ON table (column);",
            ) from error
        if tree.stmts[0].stmt.WhichOneof("node") == "select_stmt":
            queries.append(text)
        else:
            statements.append(_for_transaction(text, tree))
    if len(queries) > 1:
        raise InvalidFix("refused", "There is more than one SELECT.", "Keep the one to be timed.")
    return Fix(tuple(statements), queries[0] if queries else None)


def _for_transaction(text: str, tree: Any) -> str:
    """An allowed statement, in a form that can be rolled back."""
    from postgast import deparse
    from postgast import pg_query_pb2 as pb

    kind = tree.stmts[0].stmt.WhichOneof("node")
    node = getattr(tree.stmts[0].stmt, kind)
    if kind == "index_stmt":
        node.concurrent = False
        return deparse(tree)
    if kind == "vacuum_stmt":
        options = [option.def_elem.defname for option in node.options]
        if node.is_vacuumcmd and "analyze" not in options:
            raise InvalidFix("refused", "The tables have just been vacuumed.", ALLOWED)
        node.is_vacuumcmd = False
        del node.options[:]
        return deparse(tree)
    if kind in ("create_stats_stmt", "alter_stats_stmt"):
        return text
    if kind == "create_extension_stmt" and node.extname in INDEX_EXTENSIONS:
        return text
    if kind == "alter_table_stmt" and all(
        command.alter_table_cmd.subtype == pb.AT_SetStatistics for command in node.cmds
    ):
        return text
    start = " ".join(text.split()[:2])[:40]
    raise InvalidFix("refused", f"{start} … is not accepted.", REFUSALS.get(kind, ALLOWED))
