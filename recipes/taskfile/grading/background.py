"""Keeping a slow grader's result up to date without making anyone wait for it."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from recipes.core.grading import verdicts as kept_verdicts
from recipes.core.grading.verdicts import Verdicts
from recipes.core.system import paths
from recipes.core.system.problems import BadInput, as_problem
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.runner.limits import Limits
from recipes.taskfile.runner.listing import Stamp, entries
from recipes.taskfile.runner.result import Failure, Graded
from recipes.taskfile.runner.scratch import remove_on_termination

SURVEY_EVERY_S = 2
BUSY_PAUSE_S = 0.2

Grade = Callable[[Workspace, Verdicts | None], Graded]
Survey = list[tuple[str, Stamp]]
State = tuple[Survey, Verdicts | None]


class BackgroundGrader:
    """One run at a time, on a thread. `on_ready` is called when one ends."""

    def __init__(self, grade: Grade, on_ready: Callable[[], None], *, journal: bool) -> None:
        """With `journal`, whatever is journalled is a change: a command may alter a database."""
        remove_on_termination()  # only the main thread can, and the runs are on another
        self._grade, self._on_ready, self._journal = grade, on_ready, journal
        self._lock = threading.Lock()
        self._asked: tuple[Workspace, State] | None = None
        self._graded: State | None = None
        self._result: Graded | None = None
        self._working = False
        self._unseen = False
        """A run has ended since `latest` was last called."""
        self._steady = False
        """The last two runs agreed, though the files changed during the first."""
        self._overtaken = False

    def latest(self, workspace: Workspace, verdicts: Verdicts | None) -> tuple[Graded | None, bool]:
        """The last result, and whether it is that of the workspace as it is now."""
        with self._lock:
            state = self._look(workspace, verdicts)
            fresh = state == self._graded
            # While a program keeps writing there, no run is ever of the workspace as it is now.
            believed = self._unseen and self._steady
            if self._unseen:
                self._unseen, self._overtaken = False, not fresh
            self._asked = workspace, state
            if not fresh and not self._working:
                self._working = True
                pause_s = BUSY_PAUSE_S if believed else 0
                threading.Thread(target=self._work, args=[pause_s], daemon=True).start()
            return self._result, fresh or believed

    def _work(self, pause_s: float) -> None:
        time.sleep(pause_s)
        assert self._asked
        workspace, state = self._asked
        try:
            result = self._grade(workspace, state[1])
        except Exception as error:
            result = Graded(failure=Failure(as_problem(error).cause))
        with self._lock:
            same_verdicts = state[1] == self._asked[1][1]
            self._steady = self._overtaken and same_verdicts and result == self._result
            self._result, self._graded = result, state
            self._working, self._unseen = False, True
        self._on_ready()

    def _look(self, workspace: Workspace, verdicts: Verdicts | None) -> State:
        own = [*kept_verdicts.files(workspace), paths.settings_file()]
        if self._journal:
            own.append(Journal(workspace).path)
        return survey(workspace, *own), verdicts


def survey(workspace: Workspace, *more: Path) -> Survey:
    """It differs from the last one if anything has changed that a grader may read.

    It stops just past the limit of the grader's copy: such a workspace is refused, not scored.
    """
    try:
        limits = Limits.chosen()
    except BadInput:  # the grader's run says so
        limits = Limits()
    found = list(islice(entries(workspace.root), int(limits.copy_files) + 1))
    for path in more:
        with contextlib.suppress(OSError):
            found.append((str(path), Stamp.of(os.stat(path))))
    return found
