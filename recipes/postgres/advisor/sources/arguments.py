"""The workload that the command line names, and the values that it gives."""

import asyncio
import csv
from collections.abc import Iterable, Sequence

from recipes.core.system.files import read_input_text
from recipes.core.system.problems import BadInput
from recipes.postgres.advisor.advice import Traffic
from recipes.postgres.plans.units import counted, printable
from recipes.postgres.server.connection import connect
from recipes.postgres.sql.workload import LIMIT, Query, queries_in

TOP = 20


def load_workload(
    dsn: str, file: str | None, log: str | None, top: int | None
) -> tuple[list[Query], Traffic | None]:
    if file is not None and (top or log is not None):
        other = "--top" if top else "--log"
        raise BadInput(f"--queries and {other} are two sources of queries.", "Give one of them.")
    if file is not None:
        return queries_in(read_input_text(file, LIMIT), _name(file)), None
    if log is not None:
        from recipes.postgres.advisor.sources.server_log import logged_queries, read_log

        return logged_queries(read_log(log), _name(log), top or TOP, asyncio.run(_database(dsn)))
    from recipes.postgres.advisor.sources.top_queries import top_queries

    return asyncio.run(top_queries(dsn, top or TOP))


def _name(file: str) -> str:
    return "Standard input" if file == "-" else file


async def _database(dsn: str) -> str:
    async with connect(dsn) as connection:
        return connection.info.dbname


def given_values(options: Iterable[str], queries: Sequence[Query]) -> dict[str, list[str]]:
    """Each option is `ID=A,B`, where ID is a query's id or its queryid."""
    wanted = {query.id: query for query in queries if query.parameters}
    by_queryid = {str(query.queryid): query for query in wanted.values() if query.queryid}
    found = {}
    for option in options:
        name, _, row = option.partition("=")
        if not (query := (wanted | by_queryid).get(name := name.strip().upper())):
            names = (f"{q.id} ({q.queryid})" if q.queryid else q.id for q in wanted.values())
            raise BadInput(
                f"--values names {printable(name)}, which is not a query with parameters.",
                f"Those with parameters: {', '.join(names) or 'none'}. Write --values Q1=42,open",
            )
        try:
            values = next(csv.reader([row], skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise BadInput(f"The values of {name} are not a CSV row: {error}.") from error
        if len(values) != query.parameters:
            raise BadInput(
                f"{name} takes {counted(query.parameters, 'value')}, "
                f"and --values gives {len(values)}.",
                "Separate them with commas, and put one that holds a comma in double quotes.",
            )
        found[query.id] = [_value(each, row, name) for each in values]
    return found


def _value(cell: str, row: str, name: str) -> str:
    """Only in double quotes does a value keep the spaces or other quotes around it."""
    if '"' + cell.replace('"', '""') + '"' in row:
        return cell
    value = cell.strip()
    if len(value) > 1 and value[0] in "'‘“" and value[-1] in "'’”":
        raise BadInput(
            f"The quotes of {printable(value[:40])}, in the values of {name}, would be part of it.",
            "Leave them out. If they belong to the value, put it in double quotes as well.",
        )
    return value
