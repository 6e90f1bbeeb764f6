"""Choosing the rows to copy when the tables are too large to copy whole.

Small tables stay whole. Each large one follows its largest sampled parent, so a sampled order has
all of its lines; one with no such parent gives a share of its pages. Rows that the sample refers to
through its other joins are fetched afterwards.
"""

from collections.abc import Sequence

from recipes.postgres.advisor.copy.model import Join, Table

MIN_PARENT_ROWS = 1000  # following fewer would make the sample's size a matter of luck


class Sample:
    def __init__(self, tables: Sequence[Table], joins: Sequence[Join], limit_bytes: float) -> None:
        self.source_bytes = sum(table.size_bytes for table in tables)
        self.share = 1.0
        self.sampled: list[Table] = []
        if self.source_bytes > limit_bytes:
            small = limit_bytes / (2 * len(tables))
            self.sampled = [table for table in tables if table.size_bytes > small]
            large_bytes = sum(table.size_bytes for table in self.sampled)
            self.share = (limit_bytes - (self.source_bytes - large_bytes)) / large_bytes
        self.size_bytes = sum(table.size_bytes * self.share_of(table) for table in tables)
        self.index_bytes = sum(table.index_bytes * self.share_of(table) for table in tables)
        self.joins = [join for join in joins if join.parent in self.sampled]
        self._follows: dict[Table, Join] = {}
        for join in sorted(self.joins, key=lambda join: -join.parent.rows):
            if (
                join.child in self.sampled
                and join.child.rows >= join.parent.rows >= MIN_PARENT_ROWS
                and not self._descends(join.parent, join.child)
            ):
                self._follows.setdefault(join.child, join)

    def share_of(self, table: Table) -> float:
        return self.share if table in self.sampled else 1

    def _descends(self, table: Table, ancestor: Table) -> bool:
        join = self._follows.get(table)
        return table is ancestor or bool(join and self._descends(join.parent, ancestor))

    def select(self, table: Table) -> str:
        """The rows to copy, in their order on disk, which the planner's costs depend on."""
        if table not in self._follows:
            return f"SELECT {table.stored_columns} FROM {self._pages(table)}"
        rows = self._rows(table, "tableoid AS opsconsole_part, ctid AS opsconsole_place, *")
        order = "opsconsole_part, opsconsole_place"
        return f"SELECT {table.stored_columns} FROM ({rows}) AS kept ORDER BY {order}"

    def _pages(self, table: Table) -> str:
        if table not in self.sampled:
            return table.own_rows
        return f"{table.own_rows} TABLESAMPLE SYSTEM ({100 * self.share:.8f}) REPEATABLE (0)"

    def _rows(self, table: Table, columns: str) -> str:
        if not (join := self._follows.get(table)):
            return f"SELECT {columns} FROM {self._pages(table)}"
        keys = self._rows(join.parent, ", ".join(join.key))
        orphans = " OR ".join(f"{column} IS NULL" for column in join.columns)
        return (
            f"SELECT {columns} FROM {table.own_rows} WHERE ({', '.join(join.columns)}) IN ({keys})"
            f" UNION ALL SELECT {columns} FROM {self._pages(table)} WHERE {orphans}"
        )
