"""Where a workspace keeps the operator's answers, hints and attempts."""

import time
from pathlib import Path

from recipes.core.system.files import load_state, save_state
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.predictions import questions_wanted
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


def start_over(workspace: Workspace) -> None:
    """Set the records aside, so that the questions are asked again."""
    if (folder := _folder(workspace)).exists():
        folder.rename(f"{folder}-until-{time.time_ns()}")
