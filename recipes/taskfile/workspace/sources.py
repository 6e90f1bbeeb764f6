"""Finding the files that a task's runner would lay out."""

import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from recipes.taskfile.reading import inputs
from recipes.taskfile.reading.inputs import Input
from recipes.taskfile.reading.reader import Task

MAX_FILES = 100_000
WORKSPACE_PARTS = {"exec": ".", "tmp": "tmp"}


@dataclass
class Sources:
    files: dict[str, Path | bytes] = field(default_factory=dict)
    """What each file holds, by its path in the workspace."""
    folders: list[str] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)
    """The path of each input that can't be had, if it has one, and why."""


def find_sources(task: Task) -> Sources:
    found = Sources()
    _add_workspace_path(found, task)
    for entry in task.inputs:
        _add_entry(found, task, entry)
    return found


def _add_workspace_path(found: Sources, task: Task) -> None:
    places = inputs.workspace_candidates(task.path, task.workspace_path)
    if not places:
        return
    if not (folder := next(filter(os.path.isdir, places), None)):
        where = " and ".join(map(str, places))
        found.problems.append(("", f"The folder of the task's inputs is missing. Tried {where}."))
        return
    for part, destination in WORKSPACE_PARTS.items():
        if os.path.isdir(folder / part):
            _add_source(found, task, folder / part, destination)


def _add_entry(found: Sources, task: Task, entry: Input) -> None:
    destination = inputs.inside_workspace(entry.destination)
    if destination is None or (destination == "." and entry.content is not None):
        problem = f"The input {entry.destination!r} is refused: it is not inside the workspace."
        found.problems.append(("", problem))
        return
    if entry.content is not None:
        found.files[destination] = entry.content.encode(errors="replace")
        return
    places = inputs.source_candidates(task.path, task.id, entry.source)
    if not (source := next(filter(os.path.exists, places), None)):
        folders = ", ".join(map(str, places))
        problem = f"The input {entry.source} is missing from the benchmark. Tried {folders}."
        found.problems.append((destination, problem))
        return
    if source.is_file() and (destination == "." or entry.destination.endswith("/")):
        destination = str(PurePosixPath(destination, source.name))
    _add_source(found, task, source, destination)


def _add_source(found: Sources, task: Task, source: Path, destination: str) -> None:
    """Add a file, or a folder with all that is in it."""
    pending: list[tuple[Path, str, tuple[Path, ...]]] = [(source, destination, ())]
    while pending:
        path, name, above = pending.pop()
        problem = ""
        if len(found.files) + len(found.folders) >= MAX_FILES:
            found.problems.append(("", f"The inputs pass the limit of {MAX_FILES:,} files."))
            return
        if (not above or path.is_symlink()) and not inputs.is_in_benchmark(path, task.path):
            problem = f"it leads outside {inputs.benchmark_folder(task.path)}"
        elif os.path.isfile(path):
            found.files[name] = path
        elif not os.path.isdir(path):
            problem = "it is neither a file nor a folder"
        elif (real := path.resolve()) in above:
            problem = "it is a link to a folder that holds it"
        elif not os.access(path, os.R_OK | os.X_OK):
            problem = "it can't be read"
        else:
            found.folders.append(name)
            for child in sorted(path.iterdir(), reverse=True):
                pending.append((child, str(PurePosixPath(name, child.name)), (*above, real)))
        if problem:
            found.problems.append((name, f"The input {path} is refused: {problem}."))
