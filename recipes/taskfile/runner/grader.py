"""Running a task file's grade() once. The process stays warm for the next call."""

import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from recipes.core.grading.verdicts import Judge
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.limits import Limits
from recipes.taskfile.runner.result import Failure, Graded
from recipes.taskfile.runner.sandbox import PASSED_ON
from recipes.taskfile.runner.session import GraderSession

__all__ = ["Failure", "Graded", "run_grader"]

MAX_IDLE = 3  # a score, an explanation and a judge's request may be under way together

_idle: list[tuple[object, GraderSession]] = []
_lock = threading.Lock()
os.register_at_fork(after_in_child=_idle.clear)


def run_grader(
    task: Task,
    workspace: Workspace,
    judge: Judge | None,
    *,
    transcript: Sequence[Any] = (),
    trace: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    hash_seed: int = 0,
    consented: bool = False,
    niceness: int = 0,
) -> Graded:
    """`GraderSession.run`, for any thread."""
    setup = (Limits.chosen(), niceness, [os.environ.get(name) for name in PASSED_ON])
    session = _take_idle(setup) or GraderSession(task, niceness=niceness)
    session.task, session.consented = task, consented
    try:
        return session.run(
            workspace.root,
            judge,
            transcript=transcript,
            trace=trace,
            timeout=timeout,
            hash_seed=hash_seed,
        )
    finally:
        with _lock:
            _idle.append((setup, session))
            oldest = _idle.pop(0)[1] if len(_idle) > MAX_IDLE else None
        if oldest:
            oldest.close()


def _take_idle(setup: object) -> GraderSession | None:
    with _lock:
        for position in reversed(range(len(_idle))):
            if _idle[position][0] == setup:
                return _idle.pop(position)[1]
    return None
