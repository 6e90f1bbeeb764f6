"""What earlier steps, or the operator, left in the workspace."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import read_plan
from recipes.postgres.sql.workload import Query, read_queries

Entry = dict[str, Any]


def queries(workspace: Workspace) -> tuple[Query, ...]:
    """Q1 to Qn, in that order: the grader knows no other names, so other labels are replaced."""
    path = workspace.root / task.QUERY_FILE
    stamp = path.stat() if path.exists() else None
    return _queries(workspace, stamp and (stamp.st_mtime_ns, stamp.st_size))


@lru_cache(maxsize=4)
def _queries(workspace: Workspace, stamp: object) -> tuple[Query, ...]:
    found = read_queries(workspace.root / task.QUERY_FILE)
    by_id = {query.id: query for query in found}
    ids = [f"Q{number}" for number in range(1, len(found) + 1)]
    if by_id.keys() == set(ids):
        return tuple(by_id[id] for id in ids)
    return tuple(replace(query, id=id) for id, query in zip(ids, found, strict=True))


def plans(workspace: Workspace, round: task.Round) -> dict[str, Plan]:
    found = {}
    for query in queries(workspace):
        path = workspace.results / round.plan(query.id)
        again = "Capture baselines" if round is task.BASELINE else "Capture again"
        if not path.exists():
            raise Problem(f"There is no {round.name} plan of {query.id}.", f'Run "{again}" first.')
        found[query.id] = plan = read_plan(path)
        if plan.execution_time_ms is None:
            raise Problem(f"{path} has no timings: it lacks ANALYZE.", f'Run "{again}".')
    return found


def entries(workspace: Workspace) -> dict[str, Entry]:
    """The entries of the optimization plan, by query id."""
    path = workspace.results / task.OPTIMIZATION_PLAN
    if not path.exists():
        return {}
    try:
        listed = json.loads(read_text(path, 32 * MB))["queries"]
        return {re.sub(r"^Q?", "Q", str(each["query_id"]).upper()): each for each in listed}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise BadInput(
            f'{path} is not a JSON object with "queries" that each have a "query_id".',
            "Correct it, or delete it to start again.",
        ) from error
