"""Where a workspace keeps the operator's answers, hints and attempts."""

import contextlib
import time
from pathlib import Path

from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.hints import settled_topics
from recipes.postgres.teaching.predictions import Topic, questions_wanted
from recipes.postgres.teaching.record import QueryRecord


def _folder(workspace: Workspace) -> Path:
    return workspace.state_dir / "learning"


def record(workspace: Workspace, query: Query) -> QueryRecord:
    return QueryRecord(_folder(workspace), query)


def questions_on(workspace: Workspace) -> bool:
    """The choice made in this workspace, else the user's setting."""
    chosen = load_state(_folder(workspace) / "questions.json").get("on")
    return questions_wanted() if chosen is None else bool(chosen)


def switch_questions(workspace: Workspace, on: bool) -> None:
    save_state(_folder(workspace) / "questions.json", {"on": on})


def spoiler(workspace: Workspace, name: str) -> str:
    """A warning if the file points out a slow node that the operator has yet to look for."""
    with contextlib.suppress(Problem, OSError):  # the step that needs these files reports it
        queries = saved_results.queries(workspace)
        about = {task.BASELINE.plan(query.id): query for query in queries}
        about |= dict.fromkeys((task.NODE_DETAIL, task.STATISTICS), queries[0])
        if (query := about.get(name)) and _is_still_asked(workspace, query):
            return f'This shows {query.id}\'s slow node, which "Find bottlenecks" asks you to find.'
    return ""


def _is_still_asked(workspace: Workspace, query: Query) -> bool:
    if not questions_on(workspace) or query.id in saved_results.entries(workspace):
        return False
    so_far = record(workspace, query)
    return Topic.NODE not in settled_topics(so_far.answers(), so_far.hints())


def start_over(workspace: Workspace) -> None:
    """Set the records aside, so that the questions are asked again."""
    if (folder := _folder(workspace)).exists():
        folder.rename(f"{folder}-until-{time.time_ns()}")
