"""Finding the task files of a benchmark."""

import os
import re
from pathlib import Path

from recipes.core.system.files import decode_for_display, unix_line_ends
from recipes.core.system.problems import BadInput

MAX_ENTRIES = 200_000
HEAD_BYTES = 512 * 1024
NOT_A_TASK = re.compile(r"(?:task\d*[_-])?template|readme(?:[._-]\w+)?|skill", re.I)
FRONT_MATTER = re.compile(r"\A\s*---\s*$", re.M)
TASK_PART = re.compile(r"^#{1,3} +\**(?:prompt|automated checks?)\b|^sessions:", re.I | re.M)
SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "venv"})


def find_task_files(folder: Path) -> list[Path]:
    """The tasks in `folder` and below it, or in its `tasks/` if it has one, in natural order.

    Templates and READMEs are left out. A file that looks like a task is listed even if it can't
    be read as one, so that its error is seen.
    """
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder.")
    top = folder / "tasks" if (folder / "tasks").is_dir() else folder
    found, seen = [], 0
    for parent, folders, files in os.walk(top):
        folders[:] = [n for n in folders if not n.startswith(".") and n not in SKIPPED_FOLDERS]
        seen += len(folders) + len(files)
        if seen > MAX_ENTRIES:
            raise BadInput(
                f"{top} holds more than the limit of {MAX_ENTRIES:,} files.",
                "Name the folder of the tasks itself.",
            )
        found += [path for name in files if _is_task_file(path := Path(parent, name))]
    return sorted(found, key=_natural_order)


def _is_task_file(path: Path) -> bool:
    if path.suffix.lower() != ".md" or path.name.startswith(".") or not path.is_file():
        return False
    if NOT_A_TASK.fullmatch(path.stem.strip("_")):
        return False
    try:
        with path.open("rb") as file:
            text = unix_line_ends(decode_for_display(file.read(HEAD_BYTES)))
    except OSError:
        return True
    parts = {match.lower().strip("#* ") for match in TASK_PART.findall(text)}
    return len(parts) > 1 or bool(parts and FRONT_MATTER.match(text))


def _natural_order(path: Path) -> list[tuple[int, str]]:
    pieces = re.split(r"(\d+)", str(path).lower(), flags=re.A)
    return [(int(piece), "") if at % 2 else (0, piece) for at, piece in enumerate(pieces)]
