"""The graders that this user has agreed to run, remembered by the hash of their code."""

import hashlib
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.files import save_state
from recipes.taskfile.reading.reader import Task


def is_needed(task: Task) -> bool:
    return task.grader is not None and not record(task).is_file()


def give(task: Task) -> None:
    save_state(record(task), {"task": str(task.path)}, private=True)


def record(task: Task) -> Path:
    code = task.grader.text if task.grader else ""
    return paths.state() / "graders" / f"{hashlib.sha256(code.encode()).hexdigest()}.json"


def risk(task: Task) -> str:
    return (
        f"The grade() in {task.path.name} is someone else's code. It gets limits on time and "
        "memory and none of your environment's secrets, but it is not sandboxed: it can read and "
        "change whatever you can."
    )
