"""Running one task's grader many times."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from recipes.core.grading.verdicts import Judge
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.grader import run_grader
from recipes.taskfile.runner.result import Graded


class GraderSession:
    """One run at a time. `consented` says that the caller has consent, so none is looked up."""

    def __init__(self, task: Task, *, consented: bool = False) -> None:
        self._task, self._consented = task, consented

    def run(
        self,
        folder: Path,
        judge: Judge | None = None,
        *,
        transcript: Sequence[Any] = (),
        trace: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Graded:
        return run_grader(
            self._task,
            Workspace(folder),
            judge,
            transcript=transcript,
            trace=trace,
            timeout=timeout,
            consented=self._consented,
        )

    def close(self) -> None:
        """Nothing outlasts a run."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
