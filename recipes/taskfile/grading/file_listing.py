"""The files of a workspace as a solver thinks of them: to make, given, and others."""

import os
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.grading.wanted_files import deliverables
from recipes.taskfile.reading.deliverables import files_of
from recipes.taskfile.workspace.files import visible_files
from recipes.taskfile.workspace.sources import find_sources

MAX_LISTED = 200


@dataclass(frozen=True)
class ListedFile:
    kind: Literal["deliverable", "input", "other"]
    path: str
    present: bool
    note: str = ""
    """What the prompt says of a deliverable, or why an input is missing."""
    count: str = ""
    """Such as 2/5, for a pattern."""


def list_files(card: TaskScorecard, workspace: Workspace) -> list[ListedFile]:
    """At most `MAX_LISTED` of each kind."""
    listed, matched = [], set()
    for each in deliverables(card):
        matches = each.matches(workspace)
        count = f"{len(matches)}/{each.count or '?'}" if "*" in each.pattern else ""
        listed.append(ListedFile("deliverable", each.path, each.is_in(workspace), each.wish, count))
        matched.add(each.path)
    sources = find_sources(card.task)
    problems = {name: why for name, why in sources.problems if name not in ("", ".")}
    given = dict.fromkeys([*problems, *sources.files] or files_of(card.task)[1])
    for name in islice(given, MAX_LISTED):
        gone = "It is not in the workspace." + (" Reset brings it back." if sources.files else "")
        present = os.path.lexists(workspace.root / name)
        listed.append(ListedFile("input", name, present, problems.get(name, gone)))
    others = (name for name in visible_files(workspace) if not (name in given or name in matched))
    return listed + [ListedFile("other", name, True) for name in islice(others, MAX_LISTED)]
