"""Keeping a slow grader's result up to date without making anyone wait for it."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from recipes.core.grading import verdicts as kept_verdicts
from recipes.core.grading.verdicts import Verdicts
from recipes.core.system.problems import as_problem
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.runner.grader import Failure, Graded

MAX_FILES = 5000
SURVEY_EVERY_S = 2
LONGEST_PAUSE_S = 300

Grade = Callable[[Workspace, Verdicts | None], Graded]
Survey = list[tuple[str, int, int]]
State = tuple[Survey, Verdicts | None]


class BackgroundGrader:
    """One run at a time, on a thread. `on_ready` is called when one ends."""

    def __init__(self, grade: Grade, on_ready: Callable[[], None], *, journal: bool) -> None:
        """With `journal`, whatever is journalled is a change: a command may alter a database."""
        self._grade, self._on_ready, self._journal = grade, on_ready, journal
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._asked: tuple[Workspace, Verdicts | None] | None = None
        self._state: State | None = None
        self._result: Graded | None = None
        self._fresh = self._working = False

    def latest(self, workspace: Workspace, verdicts: Verdicts | None) -> tuple[Graded | None, bool]:
        """The last result, and whether it is that of the workspace as it is now."""
        with self._lock:
            self._asked = (workspace, verdicts)
            if (state := self._look(workspace, verdicts)) != self._state:
                self._state, self._fresh = state, False
                self._wake.set()
                if not self._working:
                    self._working = True
                    threading.Thread(target=self._work, daemon=True).start()
            return self._result, self._fresh

    def _work(self) -> None:
        pause_s = 0.0
        while self._asked:
            asked = self._asked
            before = self._look(*asked)
            try:
                result = self._grade(*asked)
            except Exception as error:
                result = Graded(failure=Failure(as_problem(error).cause))
            with self._lock:
                self._wake.clear()
                self._state = self._look(*self._asked)
                settled = self._state == before
                # A grader that writes in the workspace never sees it settle. While its result
                # stays the same it is believed, and run again less and less often.
                same = result == self._result and self._state[1] == before[1]
                self._result, self._fresh, self._working = result, settled or same, not settled
            self._on_ready()
            if settled:
                return
            pause_s = min(2 * pause_s + 1, LONGEST_PAUSE_S) if same else 0
            self._wake.wait(pause_s)

    def _look(self, workspace: Workspace, verdicts: Verdicts | None) -> State:
        own = [*kept_verdicts.files(workspace), *[Journal(workspace).path] * self._journal]
        return survey(workspace, *own), verdicts


def survey(workspace: Workspace, *more: Path) -> Survey:
    """It differs from the last one if a file has changed, in any folder that a grader may read."""
    found = []
    for path in (*map(str, more), *islice(_files(workspace), MAX_FILES)):
        with contextlib.suppress(OSError):
            facts = os.stat(path)
            found.append((path, facts.st_size, facts.st_ctime_ns))
    return found


def _files(workspace: Workspace) -> Iterator[str]:
    """results/ first, since the workspace may be a whole project."""
    for top in (workspace.results, workspace.root):
        for folder, folders, names in os.walk(top):
            folders[:] = [each for each in folders if each[0] != "." and each != "__pycache__"]
            yield from (os.path.join(folder, name) for name in (*names, *folders))
