"""A scratch copy of the work on a task, which is changed and graded again."""

import os
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recipes.core.system.files import MB
from recipes.core.system.problems import BadInput, Problem
from recipes.review.demo.playing import Player, ScenarioResult, file_changes
from recipes.taskfile.audit.auditor import audit_task
from recipes.taskfile.audit.findings import TaskAudit
from recipes.taskfile.audit.variation import Base, Variation, lay_out_base
from recipes.taskfile.grading.attempt import Attempt
from recipes.taskfile.grading.scores import OVERALL, numeric, shown
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.grader import Graded, run_grader
from recipes.taskfile.runner.listing import entries
from recipes.taskfile.runner.scratch import Scratch, remove
from recipes.taskfile.workspace.files import is_unchanged, task_workspace, visible_files

FILE_LIMIT = 10_000
SIZE_LIMIT = 512 * MB
REPLY = "the reply"

TaskEdit = Callable[[Variation], Variation]


@dataclass(frozen=True, eq=False)
class TaskChange:
    title: str
    text: str
    edits: tuple[TaskEdit, ...] = ()
    against: tuple["TaskChange", ...] | None = ()
    """The changes that its score is compared with: none for the untouched work."""
    key: str = ""
    """The key that it is about."""
    line: int = 0
    """The line of the task file that it shows to be at fault."""


@dataclass(frozen=True)
class SeededAttempt(Attempt):
    hash_seed: int = 0

    def grade(self, trace: dict[str, Any] | None = None) -> Graded:
        if not self.hash_seed:
            return super().grade(trace)
        given: dict[str, Any] = {"transcript": self.transcript, "hash_seed": self.hash_seed}
        return run_grader(self.task, self.workspace, None, trace=trace, **given)


class TaskSandbox(Player[TaskChange]):
    """The user's folder is read once. Every state is rebuilt from that copy."""

    def __init__(self, task: Task, solved: Path | None = None, reply: str = "") -> None:
        self.task, self.source = task, solved
        self.start = Variation("solved" if solved or reply else "inputs", reply=reply)
        self.untouched = Variation()
        if solved:
            _refuse_large(solved)
        self._lock = threading.Lock()
        self._cards: dict[str, TaskScorecard] = {}
        self._closed = False
        self._scratch = Scratch(lambda: None)
        try:
            self.missing_inputs = lay_out_base(task, None, self.folder("inputs"))
            lay_out_base(task, solved, self.folder("solved"))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        self._scratch.close()

    def folder(self, base: Base) -> Path:
        return self._scratch.path / base

    @property
    def is_solved(self) -> bool:
        return self.start.base == "solved"

    @property
    def can_grade(self) -> bool:
        return Attempt(self.task, task_workspace(self.folder("inputs"))).can_grade

    def audit(self) -> TaskAudit:
        if not self.can_grade:
            return TaskAudit(self.task.path, error="The grader was not run.")
        solved = self.folder("solved") if self.is_solved else None
        return audit_task(self.task, solved, reply=self.start.reply)

    def files(self, base: Base) -> list[str]:
        return list(visible_files(task_workspace(self.folder(base))))

    def work_files(self) -> list[str]:
        """The files that the solver made or changed."""
        solved, inputs = self.folder("solved"), self.folder("inputs")
        return [n for n in self.files("solved") if not is_unchanged(solved / n, inputs / n)]

    def read(self, work: Variation, name: str) -> bytes | None:
        if name in work.written or name in work.removed:
            return work.written.get(name)
        path = self.folder(work.base) / name
        return path.read_bytes() if path.is_file() else None

    def preview(self, changes: Sequence[TaskChange]) -> Variation:
        """The work that the changes lead to. Raises `Problem` if one can't be made."""
        work = self.start
        for change in changes:
            for edit in change.edits:
                work = edit(work)
        return work

    def card(self, work: Variation, *, explain: bool = True) -> TaskScorecard:
        identity = _identity(work)
        with self._lock:
            if self._closed:
                raise Problem("The demo has ended.")
            if identity in self._cards:
                return self._cards[identity]
            folder = self._scratch.path / "work"
            if folder.exists():
                remove(folder)
            # Links are safe, since `apply` removes a file before it writes one.
            shutil.copytree(self.folder(work.base), folder, symlinks=True, copy_function=_link)
            work.apply(folder)
            attempt = SeededAttempt(
                self.task, task_workspace(folder), work.transcript, hash_seed=work.hash_seed
            )
            card = attempt.score(explain=explain).with_answers()
            if explain:
                self._cards[identity] = card
            return card

    def play(
        self, changes: Sequence[TaskChange], against: Sequence[TaskChange] | None
    ) -> ScenarioResult:
        new = self.preview(changes)
        old = new if against is None else self.preview(against)
        before, card = self.card(old), self.card(new)
        # With nothing to compare with, the files are those that differ from the base.
        shown_against = Variation(new.base) if old == new or old.base != new.base else old
        names = {name for work in (old, new) for name in (*work.written, *work.removed)}
        changed = file_changes(self._contents(shown_against, names), self._contents(new, names))
        if not changes and not against:
            changed = []
        return ScenarioResult(card, before, tuple(changed), old != new, _moved(before, card))

    def _contents(self, work: Variation, names: set[str]) -> dict[str, bytes]:
        found = {name: data for name in names if (data := self.read(work, name)) is not None}
        return found | ({REPLY: work.reply.encode()} if work.reply else {})


def _identity(work: Variation) -> str:
    written = sorted((name, hash(data)) for name, data in work.written.items())
    return repr((work.base, written, sorted(work.removed), work.reply, work.hash_seed))


def moved_keys(before: TaskScorecard, after: TaskScorecard) -> list[str]:
    old, new = numeric(before.scores), numeric(after.scores)
    keys = [key for key in {**old, **new} if repr(old.get(key)) != repr(new.get(key))]
    return [key for key in keys if key != OVERALL] or keys


def first_cause(result: ScenarioResult, key: str = "") -> str:
    """Why `key` is short now, or else the first key that has moved."""
    card, before = result.card, result.before
    assert isinstance(card, TaskScorecard) and isinstance(before, TaskScorecard)
    found = (card.explanations.get(each) for each in (key, *moved_keys(before, card)))
    return next((f"{each.text} (line {each.line})" for each in found if each), "")


def _moved(before: TaskScorecard, after: TaskScorecard) -> tuple[str, ...]:
    """Such as `total 1.00 → 0.00`."""

    def value(card: TaskScorecard, key: str) -> str:
        return shown(card.scores[key]) if key in card.scores else "not given"

    keys = moved_keys(before, after) if before.was_graded and after.was_graded else []
    return tuple(f"{key} {value(before, key)} → {value(after, key)}" for key in keys)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # some file systems have no hard links
        shutil.copy2(source, target)


def _refuse_large(folder: Path) -> None:
    if not folder.is_dir():
        raise BadInput(
            f"There is no folder {folder}.", "Give -w work that is right, or leave it out."
        )
    size = 0
    for count, (name, _) in enumerate(entries(folder), 1):
        size += (folder / name).stat().st_size if (folder / name).is_file() else 0
        if count > FILE_LIMIT or size > SIZE_LIMIT:
            limit = f"{FILE_LIMIT:,} files or {SIZE_LIMIT // MB} MB"
            raise BadInput(f"{folder} holds more than the demo's limit of {limit}.")
