"""The graders that this user has agreed to run: by the hash of their code, or by their file."""

import hashlib
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.files import save_state
from recipes.core.system.problems import BadInput
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.limits import Limits
from recipes.taskfile.runner.runner_modules import runner_modules


def is_needed(task: Task) -> bool:
    return task.grader is not None and not record(task).is_file() and not is_trusted(task)


def give(task: Task) -> None:
    """Allow this code, in any file, until it changes."""
    save_state(record(task), {"task": str(task.path)}, private=True)


def trust_file(task: Task) -> None:
    """Allow whatever code this file holds, now and after any edit."""
    save_state(_trust_record(task), {"task": str(task.path.resolve())}, private=True)


def distrust_file(task: Task) -> None:
    _trust_record(task).unlink(missing_ok=True)


def is_trusted(task: Task) -> bool:
    return _trust_record(task).is_file()


def record(task: Task) -> Path:
    code = task.grader.text if task.grader else ""
    code += "".join(runner_modules(task).values())
    return paths.state() / "graders" / f"{hashlib.sha256(code.encode()).hexdigest()}.json"


def _trust_record(task: Task) -> Path:
    name = hashlib.sha256(bytes(task.path.resolve())).hexdigest()
    return paths.state() / "graders" / "files" / f"{name}.json"


def risk(task: Task) -> str:
    files = ", ".join(f"scripts/{name}.py" for name in runner_modules(task))
    imports = f" It imports the benchmark's {files}." if files else ""
    return f"The grade() in {task.path.name} is someone else's code.{imports} {protection()}"


def protection() -> str:
    """What is in force on this machine, to follow a sentence about a grader."""
    try:
        cause = Limits.chosen().why_no_sandbox()
    except BadInput as problem:
        return f"It can't run until a setting is corrected. {problem.cause}"
    usual = "It runs on a private copy of the workspace, with limits on time and memory"
    if cause:
        return (
            f"{usual}, but it is not sandboxed ({cause}): it can use the network, and read and "
            "change whatever you can."
        )
    return (
        f"{usual}, in a bubblewrap sandbox: it can't see your home folder or change your files, "
        "and has no network but the judge."
    )
