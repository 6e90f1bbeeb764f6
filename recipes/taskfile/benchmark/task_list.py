"""The tasks of a folder. No grader is run, and a file is parsed only when it has changed."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from recipes.core.system import paths
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.core.system.text import counted, printable
from recipes.taskfile.benchmark.best_scores import BestScore, best_score, grader_hash
from recipes.taskfile.grading.scores import shown
from recipes.taskfile.reading.reader import file_stamp, read_task

HEADINGS = ("Category", "Grading", "Limit", "Best", "Time")
GRADING = {"automated": "automated", "llm_judge": "judge", "hybrid": "hybrid"}
CACHED = ("id", "name", "category", "grading_type", "time_limit_s", "grader")
OUTDATED = "* The task's grader has changed since that score."


@dataclass(frozen=True)
class ListedTask:
    path: Path
    id: str = ""
    """Empty until the file has been read."""
    name: str = ""
    category: str = ""
    grading_type: str = ""
    time_limit_s: int = 0
    grader: str = ""
    problem: str = ""
    """Why the file can't be read."""
    best: BestScore | None = None

    @property
    def title(self) -> str:
        return printable(self.name or self.path.name)

    @property
    def is_outdated(self) -> bool:
        return bool(self.best and self.grader and self.best.grader != self.grader)

    @property
    def cells(self) -> tuple[str, ...]:
        """What stands under `HEADINGS`."""
        grading = "unreadable" if self.problem else GRADING.get(self.grading_type, "")
        best = used = ""
        if self.best:
            best = shown(self.best.score) + ("*" if self.is_outdated else "")
            used = duration(self.best.seconds)
        return printable(self.category), grading, duration(self.time_limit_s), best, used

    def matches(self, search: str) -> bool:
        words = (self.path.name, self.id, self.name, self.grading_type, *self.cells[:2])
        text = " ".join(words).casefold()
        return all(word in text for word in search.casefold().split())

    def as_json(self) -> dict[str, Any]:
        best = self.best
        return {
            "file": str(self.path),
            **{name: getattr(self, name) or None for name in CACHED if name != "grader"},
            "best_score": best.score if best else None,
            "best_seconds": (best.seconds or None) if best else None,
            "best_is_outdated": self.is_outdated,
            "error": self.problem or None,
        }


def duration(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60)) if seconds else ""


def read_tasks(folder: Path, files: Sequence[Path]) -> Iterator[ListedTask]:
    """One for each file, in order."""
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:24]
    cache_file = paths.cache() / "task-lists" / f"{name}.json"
    known, now = {}, {}
    with contextlib.suppress(BadInput):
        known = load_state(cache_file).get("tasks", {})
    for path in files:
        stamp = list(file_stamp(path) or ())
        entry = known.get(str(path), {})
        if entry.get("stamp") == stamp and all(field in entry for field in CACHED):
            task = ListedTask(path, **{field: entry[field] for field in CACHED})
        else:
            task = _read(path)
        if not task.problem:
            now[str(path)] = {"stamp": stamp, **{field: getattr(task, field) for field in CACHED}}
        yield replace(task, best=best_score(path))
    if now != known:
        with contextlib.suppress(OSError):
            save_state(cache_file, {"tasks": now})


def summary(tasks: Sequence[ListedTask]) -> str:
    """Such as `23 tasks · 2 tried · 1 at full marks`."""
    scores = [each.best.score for each in tasks if each.best]
    counts = {
        "tried": len(scores),
        "at full marks": sum(score >= 1 for score in scores),
        "unreadable": sum(bool(each.problem) for each in tasks),
    }
    total = counted(len(tasks), "task")
    return " · ".join([total, *(f"{count} {label}" for label, count in counts.items() if count)])


def _read(path: Path) -> ListedTask:
    try:
        task = read_task(path)
    except BadInput as problem:
        return ListedTask(path, problem=" ".join(str(problem).splitlines()))
    facts = (task.id, task.name, task.category, task.grading_type, task.time_limit_s)
    return ListedTask(path, *facts, grader_hash(task))
