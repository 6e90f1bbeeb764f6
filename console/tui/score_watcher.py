"""Scoring a workspace again whenever it changes, off the UI thread."""

import threading
from collections.abc import Callable
from pathlib import Path

from textual.message import Message

from console.tui.messages import BackgroundError, ScoreChanged, StatusChanged
from recipes.core.engine.recipe import Job
from recipes.core.engine.step_status import step_statuses
from recipes.core.system.problems import as_problem

# A result of OCR or of `verify` waits this often, and this long, for a pause in the keys.
MAX_DELAYS, DELAY_S = 20, 0.1


class ScoreWatcher:
    def __init__(self, job: Job, post: Callable[[Message], object]) -> None:
        self._job = job
        self._post = post
        self._changed = threading.Event()
        self._urgent = threading.Event()
        self._stopped = threading.Event()
        self._is_typing: Callable[[], bool] = lambda: False
        self._threads = [
            threading.Thread(target=self._reporting_errors, args=[work], daemon=True)
            for work in (self._watch, self._rescore)
        ]

    def start(self, is_typing: Callable[[], bool]) -> None:
        self._is_typing = is_typing
        self.refresh()
        for thread in self._threads:
            thread.start()

    def refresh(self) -> None:
        self._urgent.set()
        self._changed.set()

    def stop(self) -> None:
        self._stopped.set()
        self.refresh()
        if self._threads[0].is_alive():  # its native code must not outlive the interpreter
            self._threads[0].join(2)

    def _watch(self) -> None:
        from recipes.core.workspace.watch import changes

        for _ in changes(self._job.workspace, self._stopped, [Path(self._job.recipe.address)]):
            self.refresh()

    def _rescore(self) -> None:
        from recipes.review.scoring import score
        from recipes.tools.capture.ocr import Ocr

        while self._wait_for_change():
            self._reporting_errors(
                lambda: self._post(ScoreChanged(score(self._job, Ocr(self._changed.set))))
            )
            self._reporting_errors(lambda: self._post(StatusChanged(step_statuses(self._job))))

    def _wait_for_change(self) -> bool:
        """Return False once the watcher is stopped."""
        self._changed.wait()
        for _ in range(MAX_DELAYS):
            if not self._is_typing() or self._urgent.wait(DELAY_S):
                break
        self._urgent.clear()
        self._changed.clear()
        return not self._stopped.is_set()

    def _reporting_errors(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self._post(BackgroundError(as_problem(error)))
