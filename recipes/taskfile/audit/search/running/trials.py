"""Running the grader on one variation after another, within a budget."""

from __future__ import annotations

import contextlib
import math
import os
import re
import resource
import signal
import sys
import time
import types
from collections.abc import Callable
from typing import Any

from ..formats.documents import REPLY, text_of
from .conditions import Conditions
from .files import FileWatch
from .folder import Folder, Work
from .observation import Observation, Raised
from .observer import Observer
from .rewrite import OBSERVER, observed

OVERALL = "overall_score"
JUDGE_VARIABLES = ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "JUDGE_MODEL")
# A quick audit may use this much processor time, and this many times that of the first run.
QUICK_SECONDS, QUICK_RUNS = 0.25, 4


class BudgetSpent(BaseException):
    """Not an Exception, so that the grader's own handlers let it pass."""


class Trial:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.scores: dict[str, float] = {}
        self.raised: Raised | None = None
        self.seen = Observation()
        self.left_behind: Work = {}
        """What the grader itself changed in the workspace."""

    def score(self, key: str) -> float:
        return self.scores.get(key, 0.0)

    @property
    def total(self) -> float:
        return sum(self.scores.values())

    def keys_below(self, other: Trial) -> list[str]:
        """overall_score is listed only if no other key is."""
        keys = [key for key in other.scores if self.score(key) < other.score(key) - 1e-9]
        return [key for key in keys if key != OVERALL] or keys


class Trials:
    def __init__(
        self, code: str, workspace: str, call: Callable[..., Any], seconds: float, quick: bool
    ) -> None:
        self.folder = Folder(workspace)
        self.observer = Observer(FileWatch(workspace))
        if re.search(r"\bimport\b.*\byaml\b|\bfrom yaml\b", code):
            self.observer.files.watch_yaml()
        self.past: dict[frozenset[Any], Trial] = {}
        self.count = 0
        self.work_files: list[str] = []
        """Those of the right work, which are in the workspace from the start."""
        self._code, self._call, self._quick = observed(code), call, quick
        self._deadline = time.monotonic() + seconds
        self._allowed = self._processor_limit = math.inf
        self._with_programs = 0
        self._running = False
        time.sleep = lambda seconds: self.observer.conditions.sleep(float(seconds))
        signal.signal(signal.SIGALRM, self._interrupt)

    def renew_budget(self) -> None:
        self._processor_limit, self._with_programs = _processor_seconds() + self._allowed, 0

    @property
    def is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def run(self, work: Work) -> Trial:
        """Work that was tried before is not run again."""
        identity = frozenset(work.items())
        if identity not in self.past:
            self.past[identity] = self.run_again(work, Conditions())
        return self.past[identity]

    def run_again(self, work: Work, conditions: Conditions) -> Trial:
        began = _processor_seconds()
        is_spent = began > self._processor_limit or self._with_programs > QUICK_RUNS
        if self.is_late or (self._quick and is_spent):
            raise BudgetSpent
        trial = Trial(work)
        try:
            self.folder.show(work)
        except OSError:  # such as a file where another needs a folder
            self.folder.changes()
            return trial
        self._grade(trial, conditions)
        if trial.seen.may_have_written:
            trial.left_behind = self.folder.changes()
        self.count += 1
        self._with_programs += bool(trial.seen.programs)
        if self.count == 1:
            self._allowed = QUICK_SECONDS + QUICK_RUNS * (_processor_seconds() - began)
            self._processor_limit = began + self._allowed
        if self.is_late:
            raise BudgetSpent
        return trial

    def _grade(self, trial: Trial, conditions: Conditions) -> None:
        observer, root = self.observer, self.folder.root
        observer.seen, observer.conditions = trial.seen, conditions
        module = sys.modules["grader"] = types.ModuleType("grader")
        vars(module)[OBSERVER] = observer
        modules, search_path = set(sys.modules), list(sys.path)
        names = dict.fromkeys([*self.work_files, *trial.work])
        files = {name: self.folder.content(trial.work, name) for name in names}
        observer.files.begin(trial.seen, {name: data for name, data in files.items() if data})
        signal.setitimer(signal.ITIMER_REAL, max(self._deadline - time.monotonic(), 0.01), 0.1)
        try:
            self._running = True
            exec(self._code, vars(module))
            result = self._call(module.grade, _transcript(files.get(REPLY)), root)
            trial.scores = _numbers(result)
        except BaseException as error:
            if isinstance(error, KeyError) and error.args and error.args[0] in JUDGE_VARIABLES:
                raise  # the console starts again, with placeholders for them
            trial.raised = Raised(error)
        finally:
            self._running = False
            signal.setitimer(signal.ITIMER_REAL, 0)
            observer.files.seen = None
        os.chdir(root)
        sys.path[:] = search_path
        for name in sys.modules.keys() - modules:
            file = getattr(sys.modules[name], "__file__", None)
            if isinstance(file, str) and observer.files.relative(file):
                del sys.modules[name]
                sys.path_importer_cache.clear()

    def _interrupt(self, *_: object) -> None:
        if self._running:
            raise BudgetSpent


def _transcript(reply: bytes | None) -> list[Any]:
    if not (text := text_of(reply or b"").strip()):
        return []
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return [{"type": "message", "message": message}]


def _numbers(result: Any) -> dict[str, float]:
    numbers = {}
    for key, value in result.items() if isinstance(result, dict) else ():
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if hasattr(value, "__float__") and math.isfinite(value):
                numbers[str(key)] = float(value)
    return numbers


def _processor_seconds() -> float:
    programs = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + programs.ru_utime + programs.ru_stime
