"""Modules that a grader imports from beside its benchmark's runner, in ROOT/scripts."""

import re
import sys

from recipes.core.system.files import MB, read_text
from recipes.taskfile.reading.reader import Task

IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\w+)", re.M)


def runner_modules(task: Task) -> dict[str, str]:
    """The source of each by its name, and of those that they import in turn."""
    folder = task.path.parent.parent / "scripts"
    found: dict[str, str] = {}
    pending = [task.grader.text] if task.grader and folder.is_dir() else []
    while pending:
        for name in IMPORT.findall(pending.pop()):
            file = folder / f"{name}.py"
            if name not in found and name not in sys.stdlib_module_names and file.is_file():
                found[name] = read_text(file, MB)
                pending.append(found[name])
    return found
