"""Sorting what is typed at the SQL prompt by what it could change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from recipes.core.system.problems import BadInput
from recipes.postgres.sql import syntax
from recipes.postgres.sql.create_index import parse_indexes
from recipes.postgres.sql.script import split_script
from recipes.postgres.sql.workload import Query

MAX_LENGTH = 100_000
ROWS_STAY = "Rows can't be changed here: even rolled back, that leaves dead rows to slow a scan."
WHAT_RUNS = "It runs SELECT, EXPLAIN, SET, ANALYZE, and CREATE or DROP of indexes and statistics."
# The prompt's own limits, and what its reading of the results depends on.
FIXED_SETTINGS = {
    "statement_timeout", "lock_timeout", "transaction_read_only", "default_transaction_read_only",
    "transaction", "session characteristics", "transaction snapshot", "client_encoding",
}  # fmt: skip


class Kind(Enum):
    COMMAND = auto()  # starts with a backslash
    READ = auto()
    EXPLAIN = auto()
    SET = auto()
    CREATE_INDEX = auto()
    CHANGE = auto()  # any other that a rollback undoes completely
    BEGIN = auto()
    COMMIT = auto()
    ROLLBACK = auto()


KINDS = {
    "select_stmt": Kind.READ,
    "variable_show_stmt": Kind.READ,
    "explain_stmt": Kind.EXPLAIN,
    "create_stats_stmt": Kind.CHANGE,
    "create_extension_stmt": Kind.CHANGE,
    "create_function_stmt": Kind.CHANGE,
    "alter_table_stmt": Kind.CHANGE,
    "view_stmt": Kind.CHANGE,
}


@dataclass(frozen=True)
class PromptStatement:
    kind: Kind
    sql: str
    search_path: tuple[str, ...] = ()


def statements(text: str, queries: Sequence[Query] = ()) -> Iterator[PromptStatement]:
    """Each statement of the text. One that the prompt does not run raises, when its turn comes."""
    if len(text) > MAX_LENGTH:
        raise BadInput(f"That is longer than the limit of {MAX_LENGTH:,} characters.", "Use psql.")
    for fragment in split_script(text, keep_meta=True):
        sql = text[fragment.start : fragment.end]
        if sql.startswith("\\"):
            yield PromptStatement(Kind.COMMAND, sql.strip().rstrip(";"))
        elif not fragment.is_comment:
            yield _with_query(sql, queries)


def _with_query(sql: str, queries: Sequence[Query]) -> PromptStatement:
    if not (named := re.search(r"(?<!\S):(\w+)$", sql)):
        return _classified(sql, ())
    for query in queries:
        if query.id.lower() == named[1].lower():
            return _classified(sql[: named.start()] + query.sql, query.search_path)
    known = ", ".join(f":{query.id}" for query in queries)
    raise BadInput(f"There is no query {named[0]}.", f"There are {known}." if known else "")


def _classified(sql: str, search_path: tuple[str, ...]) -> PromptStatement:
    from postgast import pg_query_pb2 as pb

    try:
        (node,) = (each.stmt for each in syntax.parse(sql).stmts)
    except (syntax.Unreadable, ValueError) as error:
        raise BadInput(f"Can't read that: {error}.", "\\? lists the commands.") from error
    form = node.WhichOneof("node") or ""
    kind = KINDS.get(form)
    if form == "index_stmt":  # CONCURRENTLY can't run in a transaction
        return PromptStatement(Kind.CREATE_INDEX, parse_indexes(sql)[0].plain_sql)
    if form in ("insert_stmt", "update_stmt", "delete_stmt", "merge_stmt", "truncate_stmt"):
        raise BadInput(ROWS_STAY, "EXPLAIN without ANALYZE shows how it would run.")
    if form == "variable_set_stmt":
        if (name := node.variable_set_stmt.name.lower()) in FIXED_SETTINGS:
            raise BadInput(f"The prompt sets {name} itself.", "Use psql to change it.")
        kind = Kind.SET
    elif form == "vacuum_stmt" and not node.vacuum_stmt.is_vacuumcmd:
        kind = Kind.CHANGE
    elif form == "drop_stmt":
        droppable = (pb.OBJECT_INDEX, pb.OBJECT_STATISTIC_EXT, pb.OBJECT_VIEW, pb.OBJECT_FUNCTION)
        kind = Kind.CHANGE if node.drop_stmt.remove_type in droppable else None
    elif form == "transaction_stmt":
        kind = {
            pb.TRANS_STMT_BEGIN: Kind.BEGIN,
            pb.TRANS_STMT_START: Kind.BEGIN,
            pb.TRANS_STMT_COMMIT: Kind.COMMIT,
            pb.TRANS_STMT_ROLLBACK: Kind.ROLLBACK,
        }.get(node.transaction_stmt.kind)
    if kind is None:
        raise BadInput(f"The prompt does not run {' '.join(sql.split()[:2])[:40]}.", WHAT_RUNS)
    return PromptStatement(kind, sql, search_path)
