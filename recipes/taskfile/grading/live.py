"""Scoring a task for a screen that follows it: the score first, and its explanations after."""

import threading
import time
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from recipes.core.grading.verdicts import Verdicts
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.explain.analysis import Analysis
from recipes.taskfile.grading.attempt import Attempt
from recipes.taskfile.grading.background import BackgroundGrader
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.reading.reader import file_stamp
from recipes.taskfile.runner.result import Graded

POLL_EVERY_S = 0.1

MakeAttempt = Callable[[Workspace, Verdicts | None], Attempt]


class LiveScore:
    """`card` never waits for the grader. `on_ready` is called when it has more to give."""

    def __init__(self, attempt: MakeAttempt, on_ready: Callable[[], None]) -> None:
        self._attempt, self._on_ready = attempt, on_ready
        self._grader = BackgroundGrader(
            lambda workspace, verdicts: attempt(workspace, verdicts).grade(), on_ready, journal=True
        )
        self._lock = threading.Lock()
        self._wanted: tuple[Attempt, Graded] | None = None
        self._explained: Graded | None = None
        self._analysis = Analysis()
        self._working = False

    def card(self, workspace: Workspace, verdicts: Verdicts | None) -> TaskScorecard:
        attempt = self._attempt(workspace, verdicts)
        if not attempt.can_grade:
            return attempt.card(None, Analysis())
        result, fresh = self._grader.latest(workspace, verdicts)
        with self._lock:
            # By identity: the same scores may have another cause after an edit.
            explaining = result is not None and result is not self._explained
            analysis = self._analysis
            if result and fresh and explaining:
                self._wanted = (attempt, result)
                if not self._working:
                    self._working = True
                    threading.Thread(target=self._explain, daemon=True).start()
        if explaining:  # what the grader looks for stays in view; its old causes don't
            analysis = replace(analysis, explanations={}, caps=(), withheld="")
        return replace(attempt.card(result, analysis, explaining=explaining), grading=not fresh)

    def _explain(self) -> None:
        while True:
            with self._lock:
                if self._wanted is None or self._wanted[1] is self._explained:
                    self._working = False
                    return
                attempt, result = self._wanted
            analysis = attempt.analyse(result)
            with self._lock:
                self._explained, self._analysis = result, analysis
            self._on_ready()


def follow_files(owner: object, files: Sequence[Path], on_change: Callable[[], None]) -> None:
    """Call `on_change` whenever one of these files is saved, for as long as `owner` lives."""
    alive = weakref.ref(owner)
    first = [file_stamp(each) for each in files]

    def poll() -> None:
        seen = first
        while alive() is not None:
            if (stamps := [file_stamp(each) for each in files]) != seen:
                seen = stamps
                on_change()
            time.sleep(POLL_EVERY_S)

    threading.Thread(target=poll, daemon=True).start()
