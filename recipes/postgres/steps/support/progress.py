"""Which files each step must write. That depends on how many queries the workspace has."""

from collections.abc import Callable

from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task


def _query_ids(workspace: Workspace) -> list[str]:
    from recipes.postgres.saved_results import queries

    try:
        return [query.id for query in queries(workspace)]
    except Problem:  # the step that needs the file will say what is wrong with it
        return list(task.GRADED_QUERIES)


def round_files(round: task.Round) -> Callable[[Workspace], list[str]]:
    return lambda workspace: [*map(round.plan, _query_ids(workspace)), round.times]


def before_screenshots(workspace: Workspace) -> list[str]:
    extra = task.plan_screenshots(_query_ids(workspace)).values()
    return list(dict.fromkeys([*task.BEFORE_SCREENSHOTS, *extra]))


def entries_written(workspace: Workspace) -> tuple[int, int]:
    from recipes.postgres.saved_results import entries

    wanted = _query_ids(workspace)
    try:
        written = entries(workspace)
    except Problem:
        written = {}
    complete = [id for id in wanted if set(task.ENTRY_FIELDS) <= set(written.get(id, ()))]
    return len(complete), len(wanted)
