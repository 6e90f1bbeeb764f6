"""The rows that a statement adds to a table or changes, which every index on it must follow."""

from collections.abc import Iterable
from dataclasses import dataclass

from recipes.postgres.sql import syntax


@dataclass(frozen=True)
class Write:
    schema: str  # empty if the statement names none
    table: str
    columns: frozenset[str] | None  # those that an update sets; None for an insert
    rows: float


def writes_of(sql: str, calls: int, rows: float | None = None) -> list[Write]:
    """`rows` is over all calls. Without it, a call writes one row, or those that it lists."""
    from postgast import pg_query_pb2 as pb
    from postgast import walk

    def names(targets: Iterable[pb.Node]) -> frozenset[str]:
        return frozenset(each.res_target.name for each in targets)

    try:
        nodes = [node for _, node in walk(syntax.parse(sql))]
    except syntax.Unreadable:
        return []
    found = []
    for node in nodes:
        changes: list[frozenset[str] | None]
        listed = 1
        if isinstance(node, pb.InsertStmt):
            changes = [names(node.on_conflict_clause.target_list) or None]
            changes += [None] if changes[0] else []
            listed = len(node.select_stmt.select_stmt.values_lists) or 1
        elif isinstance(node, pb.UpdateStmt):
            changes = [names(node.target_list)]
        elif isinstance(node, pb.MergeStmt):
            clauses = [each.merge_when_clause for each in node.merge_when_clauses]
            changes = [names(c.target_list) for c in clauses if c.command_type == pb.CMD_UPDATE]
            changes += [None for each in clauses if each.command_type == pb.CMD_INSERT]
        elif isinstance(node, pb.CopyStmt) and node.is_from:
            changes = [None]
        else:
            continue
        # Which branch of an upsert a row took is not recorded, so they share the rows.
        share = (calls * listed if rows is None else rows) / max(len(changes), 1)
        found += [Write(node.relation.schemaname, node.relation.relname, c, share) for c in changes]
    return found
