"""The parts of a CREATE INDEX statement."""

from dataclasses import dataclass

from postgast import pg_query_pb2 as pb

from recipes.postgres.diagnosis.evidence.terms import shown
from recipes.postgres.diagnosis.evidence.usage import with_direction
from recipes.postgres.sql import syntax
from recipes.postgres.sql.create_index import IndexStatement
from recipes.postgres.sql.expressions import and_terms, references, to_sql
from recipes.postgres.sql.index import quote


@dataclass(frozen=True, eq=False)
class IndexKey:
    node: pb.Node
    collation: str  # each of these two as SQL, or empty
    opclass: str
    order: pb.SortBy

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(name for _, name in references(self.node))

    @property
    def shown(self) -> str:
        return shown(self.node)

    @property
    def sql(self) -> str:
        collate = f"COLLATE {self.collation}" if self.collation else ""
        return with_direction(f"({to_sql(self.node)}) {collate} {self.opclass}", self.order)


@dataclass(frozen=True, eq=False)
class Definition:
    method: str
    keys: tuple[IndexKey, ...]
    included: tuple[str, ...]
    predicate: pb.Node | None

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(self.included).union(*(key.columns for key in self.keys))

    @property
    def kind(self) -> str:
        names = {"btree": "b-tree", "hash": "hash", "gist": "GiST", "spgist": "SP-GiST"}
        return names.get(self.method, self.method.upper())

    @property
    def shown(self) -> str:
        return f"({', '.join(with_direction(key.shown, key.order) for key in self.keys)})"


def definition_of(statement: IndexStatement) -> Definition:
    index = syntax.parse(statement.plain_sql).stmts[0].stmt.index_stmt
    keys = tuple(_key(each.index_elem) for each in index.index_params)
    predicate = index.where_clause if index.HasField("where_clause") else None
    return Definition(index.access_method, keys, statement.included, predicate)


def _key(element: pb.IndexElem) -> IndexKey:
    collation, opclass = (
        ".".join(quote(part.string.sval) for part in name)
        for name in (element.collation, element.opclass)
    )
    node = and_terms(quote(element.name))[0] if element.name else element.expr
    order = pb.SortBy(sortby_dir=element.ordering, sortby_nulls=element.nulls_ordering)
    return IndexKey(node, collation, opclass, order)
