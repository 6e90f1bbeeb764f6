"""How a query reads each of its tables, learnt from its verbose plan.

The plan is the parsed query after Postgres has opened its views, flattened its subqueries and
resolved its names, so nothing of that is done again here.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import postgast
from postgast import pg_query_pb2 as pb

from recipes.postgres.advisor.analysis.access import JOINS, Access, Order, ancestors, set_costs
from recipes.postgres.advisor.analysis.catalog import Catalog, Table
from recipes.postgres.advisor.analysis.conditions import Condition, ConditionReader
from recipes.postgres.diagnosis.evidence.usage import (
    compared_with_subqueries,
    conditions_of,
    texts_of,
)
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql.expressions import (
    last_name,
    parse_sort_key,
    references,
    sort_order,
)
from recipes.postgres.sql.index import Key, TableName

SCAN_TERMS = ("Filter", "Index Cond", "Recheck Cond")
JOIN_TERMS = ("Hash Cond", "Merge Cond", "Join Filter")
# A scan under one of these lists every column of its table, needed or not.
PROJECTING = {*JOINS, "Aggregate", "Group", "Result", "ProjectSet"}
MAX_ARMS = 6
COMPARED_WITH_SUBPLAN = re.compile(r"\(([^\s()]+) [<>]=? \(SubPlan \d+\)\)")


def relations(plan: Plan) -> list[TableName]:
    return [TableName(n.schema, n.relation) for n in plan.nodes if n.schema and n.relation]


class PlanReader:
    def __init__(
        self, plan: Plan, catalog: Catalog, trigrams: str | None, given: Collection[str]
    ) -> None:
        self._plan = plan
        self._parents = {child: node for node in plan.nodes for child in node.children}
        self._scans: dict[str, list[Node]] = defaultdict(list)
        self._names: dict[str, str] = {}
        self._readers: dict[str, ConditionReader] = {}
        scanned = {node.alias for node in plan.nodes if "Scan" in node.node_type}
        for node in plan.nodes:
            table = catalog.table_of(TableName(node.schema or "", node.relation or ""))
            if not (table and table.takes_indexes and node.alias and "Scan" in node.node_type):
                continue
            alias = self._parent_alias(node, table, scanned)
            self._names[node.alias] = alias
            self._scans[alias].append(node)
            self._readers[alias] = ConditionReader(table, alias, self._resolve, trigrams, given)

    def _parent_alias(self, scan: Node, table: Table, scanned: set[str | None]) -> str:
        """Partitions are scanned as t_1, t_2…, while the nodes above them refer to t."""
        alias = scan.alias or ""
        append = self._parents.get(scan)
        while append and append.node_type in ("Sort", "Result"):
            append = self._parents.get(append)
        if not (table.partitioned and append and append.node_type.endswith("Append")):
            return alias
        first = next((node.alias for node in append.walk() if node.alias), alias)
        stem = re.sub(r"_\d+$", "", first)
        for text in texts_of(append, "Output") or texts_of(
            self._parents.get(append, append), "Output"
        ):
            for parent, _ in _references(text):
                if parent not in scanned and parent.startswith(stem):
                    return parent
        taken = stem in scanned or stem in self._scans.keys() - {self._names.get(first)}
        return first if taken else stem

    def _resolve(self, alias: str) -> str:
        if not alias and len(self._readers) == 1:
            return next(iter(self._readers))
        return self._names.get(alias, alias)

    def accesses(self, sql: str, measured: Plan | None) -> list[Access]:
        outputs = self._outputs()
        hidden = compared_with_subqueries(sql)
        joins = self._joins()
        found = []
        for alias, reader in self._readers.items():
            terms = conditions_of(self._scans[alias][0], *SCAN_TERMS)
            access = Access(reader.table, alias, [reader.condition(term) for term in terms])
            access.joins = list(joins[alias].values())
            reader.table.subquery_tests.update(
                (each.key, column)
                for column in self._compared_with_subplans(alias)
                for join in access.joins
                for each in join
                if each.key
            )
            access.orders = list(dict.fromkeys(self._orders(reader)))
            if outputs[alias] <= reader.table.columns.keys():
                access.outputs = outputs[alias] | (hidden & reader.table.columns.keys())
            access.scans = frozenset(scan.alias for scan in self._scans[alias])
            set_costs(access, measured or self._plan)
            found += [access, *_arms(access)]
        return found

    def _compared_with_subplans(self, alias: str) -> set[str]:
        texts = (t for node in self._plan.nodes for t in texts_of(node, *JOIN_TERMS, *SCAN_TERMS))
        compared = (found for text in texts for found in COMPARED_WITH_SUBPLAN.findall(text))
        return {
            column
            for text in compared
            for owner, column in _references(text)
            if self._resolve(owner) == alias
        }

    def _outputs(self) -> dict[str, set[str]]:
        outputs: dict[str, set[str]] = defaultdict(set)
        for node in self._plan.nodes:
            own = self._names.get(node.alias or "")
            parent = self._parents.get(node)
            listed = not (
                own and parent and parent.node_type in PROJECTING and not node.subplan_name
            )
            fields = [*JOIN_TERMS, "Sort Key", "Group Key", "Function Call"]
            needed = texts_of(node, *fields, "Output") if listed else texts_of(node, *fields)
            for text in needed + texts_of(node, *SCAN_TERMS):
                for alias, column in _references(text):
                    if text in needed or self._resolve(alias) != own:
                        outputs[self._resolve(alias)].add(column)
        return outputs

    def _joins(self) -> dict[str, dict[frozenset[str], list[Condition]]]:
        """The join conditions, with implied ones: a.x = b.x and b.x = c.x join a to c."""
        joins: dict[str, dict[frozenset[str], list[Condition]]] = defaultdict(dict)
        classes: list[set[tuple[str, Key]]] = []

        def add(alias: str, condition: Condition) -> None:
            known = joins[alias].setdefault(condition.partners, [])
            if all(each.key != condition.key for each in known):
                known.append(condition)

        for node in self._plan.nodes:
            for term in conditions_of(node, *JOIN_TERMS, *SCAN_TERMS):
                aliases = {self._resolve(alias) for alias, _ in references(term)}
                equal = set()
                for alias in sorted(aliases & self._readers.keys()) if len(aliases) > 1 else ():
                    condition = self._readers[alias].condition(term)
                    if condition.key and condition.kind != "other":
                        add(alias, condition)
                        if condition.kind == "equal":
                            equal.add((alias, condition.key))
                merged = equal.union(*(each for each in classes if each & equal))
                classes = [each for each in classes if not each & equal]
                if equal:
                    classes.append(merged)
        for members in classes:
            for alias, key in sorted(members, key=str):
                for partner in sorted({other for other, _ in members} - {alias}):
                    columns = frozenset(key.columns)
                    add(alias, Condition("equal", key, columns, partners=frozenset([partner])))
        return joins

    def _orders(self, reader: ConditionReader) -> Iterator[Order]:
        scan = self._scans[reader.alias][0]
        for each in reader.table.existing:
            if scan.index_name in (each.name, *each.parts) and (limit := self._limit(scan)):
                yield Order(each.index.keys, limit)  # the order is there, without a Sort to show it
        for node in ancestors(scan, self._parents):
            for name in ("Sort Key", "Group Key"):
                if keys := _leading_keys(reader, texts_of(node, name)):
                    yield Order(keys, self._limit(node) if name == "Sort Key" else None)
            if node.node_type == "Aggregate":
                groups = _leading_keys(reader, texts_of(node, "Group Key"))
                for key in _min_max_keys(reader, node):
                    yield Order((*groups, key), None if "Group Key" in node.details else 1)

    def _limit(self, node: Node) -> float | None:
        for above in list(ancestors(node, self._parents))[1:]:
            if above.node_type == "Limit":
                return above.figure("Plan Rows")
            if above.node_type in ("Sort", "Hash") or above.word("Strategy") in ("Hashed", "Plain"):
                break
        return None


def _references(text: str) -> list[tuple[str, str]]:
    key = parse_sort_key(text)
    return references(key.node) if key else []


def _leading_keys(reader: ConditionReader, texts: list[str]) -> tuple[Key, ...]:
    keys = []
    for text in texts:
        if not (by := parse_sort_key(text)) or not (key := reader.key(by.node)):
            break
        descending, nulls_first = sort_order(by)
        keys.append(replace(key, descending=descending, nulls_first=nulls_first))
    return tuple(keys)


def _min_max_keys(reader: ConditionReader, aggregate: Node) -> Iterator[Key]:
    for expression in conditions_of(aggregate, "Output"):
        for call in postgast.find_nodes(expression, pb.FuncCall):
            if last_name(call.funcname) in ("min", "max") and (key := reader.key(call.args[0])):
                yield key


def _arms(access: Access) -> Iterator[Access]:
    for either in access.filters:
        if 0 < len(either.arms) <= MAX_ARMS:
            rest = [each for each in access.filters if each is not either]
            bare = replace(access, joins=[], orders=[], outputs=None, arms=len(either.arms))
            for arm in either.arms:
                yield replace(bare, filters=arm + rest)
