"""The inputs that a task declares, and where their sources are."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import yaml

from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import TASK_WORKSPACE
from recipes.taskfile.reading.front_matter import fields_of, items_of, text_of

SOURCE_NAMES = ("source", "src")
DESTINATION_NAMES = ("dest", "dst", "destination", "path")
FORM = "Write `{path, content}`, `{source, dest}`, or the name of a file."


@dataclass(frozen=True)
class Input:
    """One entry of `workspace_files`, as it is written."""

    destination: str
    source: str = ""
    content: str | None = None


def parse_inputs(node: yaml.Node | None, task_file: Path) -> tuple[Input, ...]:
    found = []
    for number, entry in enumerate(items_of(node), 1):
        fields = fields_of(entry)
        source = text_of(entry) or _first(fields, SOURCE_NAMES)
        destination = _first(fields, DESTINATION_NAMES)
        content = fields.get("content")
        if destination and isinstance(content, yaml.ScalarNode):
            found.append(Input(destination, content=content.value))
        elif content is None and (source or destination):
            found.append(Input(destination or source, source or destination))
        else:
            raise BadInput(f"In {task_file}, entry {number} of workspace_files is no file.", FORM)
    return tuple(found)


def _first(fields: dict[str, yaml.Node], names: tuple[str, ...]) -> str:
    return next(filter(None, (text_of(fields.get(name)) for name in names)), "")


def inside_workspace(destination: str) -> str | None:
    """The path from the workspace's root, or None if it leads outside."""
    path = PurePosixPath(os.path.normpath(destination))
    if path.is_relative_to(TASK_WORKSPACE):
        path = path.relative_to(TASK_WORKSPACE)
    if path.is_absolute() or ".." in path.parts or not destination.isprintable():
        return None
    return str(path)


def benchmark_folder(task_file: Path) -> Path:
    """The folder that a task's sources must be in: the one above `tasks/` or the task's own."""
    own = Path(os.path.realpath(task_file)).parent
    root = own.parent
    if root.name.lower() == "tasks":
        root = root.parent
    # A task saved in ~/Downloads or /tmp must not be able to name any file of the user's.
    return own if Path.home().resolve().is_relative_to(root) else root


def source_candidates(task_file: Path, task_id: str, source: str) -> list[Path]:
    """Where the runners look for a source, in their order, and then beside the task file."""
    own, root = Path(os.path.realpath(task_file)).parent, benchmark_folder(task_file)
    roots = [root] if root == own else [own.parent, root]
    folders = [each for top in roots for each in (top / "assets" / task_id, top / "assets", top)]
    paths = (Path(os.path.normpath(folder / source)) for folder in (*folders, own))
    return list(dict.fromkeys(paths))


def is_in_benchmark(path: Path, task_file: Path) -> bool:
    """Whether `path`, with its links followed, is below the benchmark's folder."""
    return benchmark_folder(task_file) in Path(os.path.realpath(path)).parents


def workspace_candidates(task_file: Path, written: str) -> list[Path]:
    """Where the folder under `## Workspace Path` may be."""
    if not written or not written.isprintable() or Path(written).is_relative_to(TASK_WORKSPACE):
        return []
    folders = (benchmark_folder(task_file), Path(os.path.realpath(task_file)).parent)
    return list(dict.fromkeys(Path(os.path.normpath(each / written)) for each in folders))


def grading_files(task_file: Path, written: str) -> Iterator[tuple[Path, str]]:
    """The `gt/` of a `## Workspace Path`, which the runner adds only for grading."""
    folder = next(filter(os.path.isdir, workspace_candidates(task_file, written)), None)
    if folder and os.path.isdir(folder / "gt") and is_in_benchmark(folder / "gt", task_file):
        yield folder / "gt", "gt"
