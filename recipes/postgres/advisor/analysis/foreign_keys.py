"""The lookups that foreign keys make when a row is deleted. No node of the plan shows them."""

import assets
from recipes.postgres.advisor.analysis.access import UNKNOWN_LOOPS, Access
from recipes.postgres.advisor.analysis.catalog import Catalog, Table
from recipes.postgres.advisor.analysis.conditions import Condition
from recipes.postgres.plans.model import Plan, figure
from recipes.postgres.server.connection import Connection
from recipes.postgres.sql.index import Key, TableName, quote

# Postgres's own triggers on the referenced table. Those on the referring one have a c for the a.
ACTION_TRIGGER = "RI_ConstraintTrigger_a_"


async def key_checks(
    connection: Connection, catalog: Catalog, verbose: Plan, measured: Plan | None, ms: float
) -> list[Access]:
    """Those that `measured` lists. If the run timed out after `ms`, all that a delete can make."""
    spent: dict[str, tuple[float, float]] = {}
    for trigger in measured.details.get("Triggers", ()) if measured else ():
        if str(trigger.get("Trigger Name")).startswith(ACTION_TRIGGER):
            times = figure(trigger, "Time") or 0, figure(trigger, "Calls") or 1
            spent[trigger.get("Constraint Name")] = times
    deleted = [] if measured else [table.oid for table in _deleted_from(verbose, catalog)]
    if not (spent or deleted):
        return []
    sql = assets.text("sql/advisor/referring_keys.sql")
    keys = await (await connection.execute(sql, {"names": [*spent], "tables": deleted})).fetchall()
    found = {}
    for constraint, schema, name, columns in keys:
        await catalog.load(connection, TableName(schema, name))
        if table := catalog.table_of(TableName(schema, name)):
            access = found[table, constraint] = _lookup(table, constraint, columns)
            access.ms, access.loops = spent.get(constraint, (ms / len(keys), UNKNOWN_LOOPS))
    return list(found.values())


def _deleted_from(plan: Plan, catalog: Catalog) -> list[Table]:
    nodes = (node for node in plan.nodes if node.word("Operation") == "Delete")
    names = (TableName(node.schema or "", node.relation or "") for node in nodes)
    return list(filter(None, map(catalog.table_of, names)))


def _lookup(table: Table, constraint: str, columns: list[str]) -> Access:
    keys = [Key(quote(name), (name,)) for name in columns]
    filters = [
        Condition("equal", key, frozenset(key.columns), selectivity=1 / table.distinct(key))
        for key in keys
    ]
    return Access(table, constraint, filters, constraint=constraint)
