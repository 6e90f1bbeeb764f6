"""Ordinary runs of a grader on variations, in a scratch folder."""

import os
import time
from pathlib import Path
from typing import Any, Self

from recipes.core.system.problems import Problem
from recipes.taskfile.audit import archive
from recipes.taskfile.audit.variation import Base, Variation, lay_out_base
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.result import Graded
from recipes.taskfile.runner.scratch import Scratch, remove
from recipes.taskfile.runner.session import GraderSession


class OutOfTime(Problem):
    pass


class Stopped(Problem):
    pass


class Worker:
    """A warm grader process and a scratch folder, for one task after another."""

    def __init__(self) -> None:
        self._scratch = Scratch(lambda: None)
        self._session: GraderSession | None = None
        self.is_stopped = False
        self.folder = self._scratch.path / "task"
        self.archive = self._scratch.path / "search.zip"
        self.archive.write_bytes(archive.archive_bytes())

    def session_for(self, task: Task) -> GraderSession:
        if self.is_stopped:
            raise Stopped("The audit was stopped.")
        self._session = self._session or GraderSession(task, consented=True)
        self._session.task = task
        return self._session

    def stop(self) -> None:
        """End the run that is under way. It may be called from another thread."""
        self.is_stopped = True
        if self._session:
            self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._scratch.close()


class Runs:
    def __init__(self, worker: Worker, task: Task, solved: Path | None, seconds: float) -> None:
        self._worker, self._task, self._solved, self._seconds = worker, task, solved, seconds
        self._deadline = time.monotonic() + seconds
        self._results: dict[Any, Graded] = {}
        self.count = 0
        if worker.folder.exists():
            remove(worker.folder)
        self.missing_inputs = lay_out_base(task, None, self.base("inputs"))
        if solved:
            lay_out_base(task, solved, self.base("solved"))

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def base(self, base: Base) -> Path:
        return self._worker.folder / base

    def grade(self, variation: Variation, *, again: bool = False) -> Graded:
        written = frozenset(variation.written.items())
        identity = variation.base, written, variation.removed, variation.reply, variation.hash_seed
        if again or identity not in self._results:
            self._results[identity] = self._run(self._task, variation, variation.transcript)
        return self._results[identity]

    def search(self, start: Variation, order: dict[str, Any]) -> Graded:
        return self._run(archive.searching(self._task, self._worker.archive), start, (order,))

    def _run(self, task: Task, variation: Variation, transcript: tuple[Any, ...]) -> Graded:
        folder = self.base(variation.base)
        if variation.written or variation.removed:
            folder = self._changed(folder, variation)
        if (seconds := self.seconds_left) > 0:
            self.count += 1
            result = self._worker.session_for(task).run(
                folder, transcript=transcript, timeout=seconds, hash_seed=variation.hash_seed
            )
            if not (result.failure and result.failure.timed_out):
                return result
        raise OutOfTime(
            f"The audit did not finish within {self._seconds:g} s.", "Raise --time-limit."
        )

    def _changed(self, base: Path, variation: Variation) -> Path:
        """Hard links save copying the inputs. `apply` replaces a file, and never writes into it."""
        folder = self._worker.folder / "variation"
        if folder.exists():
            remove(folder)
        for parent, folders, files in os.walk(base):
            (place := folder / Path(parent).relative_to(base)).mkdir()
            for name in (*folders, *files):
                if os.path.islink(source := os.path.join(parent, name)):
                    os.symlink(os.readlink(source), place / name)
                elif not os.path.isdir(source):
                    os.link(source, place / name)
        variation.apply(folder)
        return folder
