"""The deliverables, corrected by what the grader was seen to look for."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.explain.analysis import LookedFor
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.reading.deliverables import MAX_DELIVERABLES, Deliverable, files_of
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.workspace.sources import find_sources

UNSTATED = "The grader looks for this file, which the prompt does not name."
ANY_NAME = "The grader looks for any file whose name fits this pattern."


def asked_for(task: Task) -> tuple[Deliverable, ...]:
    """What the prompt asks for, without the task's inputs."""
    inputs = find_sources(task).files
    return tuple(each for each in files_of(task)[0] if each.path not in inputs)


def deliverables(card: TaskScorecard) -> tuple[Deliverable, ...]:
    task = card.task
    sought = _sought(card)
    found = [_placed(each, sought) for each in asked_for(task)]
    for each in sought:
        name = PurePosixPath(each.path).name
        named = name in task.all_prompts
        listed = any(fnmatchcase(each.path, known.pattern) for known in found)
        if not listed and not each.alternative_to and (named or _decides_a_key(each, card)):
            found.append(Deliverable(each.path, _mention(task, name) if named else UNSTATED))
    if not found:  # the prompt leaves the name open, as in "write an ICS file"
        globs = (each.path for each in card.analysis.looked_for if each.is_glob)
        typed = [path for path in globs if re.fullmatch(r"(?!gt/)[\w/-]*\*\.\w+", path)]
        found = [Deliverable(path, ANY_NAME) for path in typed[:1]]
    if card.was_graded and card.passed:  # the grader is content, so there are enough
        found = [replace(each, count=each.count or 1) for each in found]
    return tuple({each.path: each for each in found}.values())[:MAX_DELIVERABLES]


def still_to_make(card: TaskScorecard, workspace: Workspace) -> list[str]:
    return [each.path for each in deliverables(card) if not each.is_in(workspace)]


def _sought(card: TaskScorecard) -> list[LookedFor]:
    """The single files that the grader looked for, other than those that the task provides."""
    sources = find_sources(card.task)
    given = [*sources.files, *(name for name, _ in sources.problems), *files_of(card.task)[1]]
    given += [name for _, name in card.task.grading_files]
    provided = {"gt", *given}
    if any(name in ("", ".") for name, _ in sources.problems):
        # With the whole folder of inputs missing, a file at the top may be one of them.
        wanted = {PurePosixPath(each.path).name for each in asked_for(card.task)}
        paths = (each.path for each in card.analysis.looked_for)
        provided.update(path for path in paths if wanted and "/" not in path and path not in wanted)
    return [
        each
        for each in card.analysis.looked_for
        if not (each.is_glob or each.is_folder or each.path.startswith(("/", "../")))
        and not _is_unnamed_dotfile(each.path, card.task)
        and provided.isdisjoint(map(str, (each.path, *PurePosixPath(each.path).parents[:-1])))
    ]


def _is_unnamed_dotfile(path: str, task: Task) -> bool:
    """Such as a runner's own state. One that the prompt names, like `.gitignore`, is work."""
    return path.startswith(".") and not (path.strip(".") and path in task.all_prompts)


def _placed(deliverable: Deliverable, sought: list[LookedFor]) -> Deliverable:
    """Where the grader looks for it, if the prompt's wording suggested another folder."""
    name = PurePosixPath(deliverable.path).name
    places = [each.path for each in sought if PurePosixPath(each.path).name == name]
    if places and deliverable.path not in places:
        return replace(deliverable, path=places[0])
    return deliverable


def _decides_a_key(sought: LookedFor, card: TaskScorecard) -> bool:
    """A file that is absent is wanted only if that costs points: a grader may forbid it."""
    if sought.found:
        return False
    short = (card.explanations.get(key) for key in card.short_keys)
    return any(each.files[:1] == (sought.path,) for each in short if each)


def _mention(task: Task, name: str) -> str:
    line = next(line for line in task.all_prompts.splitlines() if name in line)
    return " ".join(line.replace("`", "").split())[:300]
