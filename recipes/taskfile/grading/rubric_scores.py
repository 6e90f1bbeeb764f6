"""The scores given to a task's judge rubric. They lapse when the work changes."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import Transcript
from recipes.taskfile.workspace.files import visible_files

MAX_KEPT = 50


@dataclass(frozen=True)
class RubricScores:
    scores: tuple[float | None, ...] = ()
    """One for each of the task's rubric criteria. None where it is not scored yet."""
    judge: str = ""
    """The model that gave them. Empty if the operator did."""
    notes: str = ""
    lapsed: bool = False
    """There are none, but there were for earlier work."""

    def total(self, task: Task) -> float | None:
        """The weighted mean, once every criterion has a score."""
        given = [score for score in self.scores if score is not None]
        if not given or len(given) != len(task.rubric):
            return None
        pairs = zip(given, task.rubric, strict=True)
        return round(sum(score * criterion.weight for score, criterion in pairs), 12)


def scores_file(workspace: Workspace) -> Path:
    return workspace.state_dir / "rubric.json"


def load_scores(task: Task, workspace: Workspace, transcript: Transcript) -> RubricScores:
    """The scores that were given to just this work."""
    records = [each for each in _records(workspace) if each["task"] == task.id]
    work = fingerprint(task, workspace, transcript) if records and task.rubric else None
    for each in records:
        if each["work"] == work:
            return RubricScores(tuple(each["scores"]), each["judge"], each["notes"])
    return RubricScores((None,) * len(task.rubric), lapsed=work is not None)


def save_scores(task: Task, workspace: Workspace, work: str, given: RubricScores) -> None:
    """`work` is the `fingerprint` of what was scored."""
    record = {"task": task.id, "work": work, "scores": given.scores}
    record |= {"judge": given.judge, "notes": given.notes}
    others = [each for each in _records(workspace) if each["work"] != work]
    workspace.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_state(scores_file(workspace), {"given": [record, *others[:MAX_KEPT]]})


def save_operator_scores(
    task: Task, workspace: Workspace, transcript: Transcript, scores: Sequence[float | None]
) -> None:
    """Keep the operator's own scores, in the rubric's order."""
    if not task.rubric:
        raise BadInput(f"{task.path.name} has no rubric for a judge to score.")
    if len(scores) != len(task.rubric) or not all(
        each is None or 0 <= each <= 1 for each in scores
    ):
        names = "; ".join(each.name for each in task.rubric)
        raise BadInput(
            f"The rubric takes {len(task.rubric)} scores, each from 0 to 1.", f"In order: {names}."
        )
    work = fingerprint(task, workspace, transcript)
    save_scores(task, workspace, work, RubricScores(tuple(scores)))


def discard_scores(task: Task, workspace: Workspace) -> None:
    others = [each for each in _records(workspace) if each["task"] != task.id]
    save_state(scores_file(workspace), {"given": others})


def fingerprint(task: Task, workspace: Workspace, transcript: Transcript) -> str:
    """A hash of all that a judge is shown."""
    files = [(name, _digest(workspace.root / name)) for name in visible_files(workspace)]
    asked = (task.id, task.all_prompts, task.rubric_text, [each.name for each in task.rubric])
    return hashlib.sha256(json.dumps([asked, transcript, files]).encode()).hexdigest()


def _digest(path: Path) -> str | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return _cached_digest(path, facts.st_size, facts.st_ctime_ns)


@lru_cache(20_000)
def _cached_digest(path: Path, size: int, changed_ns: int) -> str | None:
    return digest(path)


def _records(workspace: Workspace) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = load_state(scores_file(workspace)).get("given", [])
    return records
