"""The operator's best score on each task, kept in the state folder."""

import contextlib
import hashlib
import math
from dataclasses import asdict, dataclass
from pathlib import Path

from recipes.core.grading.scorecard import Scorecard
from recipes.core.system import paths
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.taskfile.reading.reader import Task


@dataclass(frozen=True)
class BestScore:
    score: float
    """The automated score, or the rubric's for a task that has no grader."""
    seconds: float
    """On the console's clock when the score was first reached. 0 if the clock never ran."""
    workspace: str
    grader: str
    """The `grader_hash` of the code that gave it."""
    basis: str = ""


def grader_hash(task: Task) -> str:
    scored_by = task.grader.text if task.grader else task.rubric_text
    return hashlib.sha256(scored_by.encode()).hexdigest()[:16]


def best_score(path: Path) -> BestScore | None:
    try:
        stored = load_state(_file(path))
        return BestScore(
            float(stored["score"]),
            float(stored["seconds"]),
            *(str(stored[name]) for name in ("workspace", "grader", "basis")),
        )
    except (BadInput, KeyError, TypeError, ValueError):
        return None


def record(task: Task, card: Scorecard, workspace: Path, seconds: float) -> None:
    """Keep the score if it is the best so far. A failure to keep it must not stop the work."""
    score = card.automated_score if task.grader else card.blended_score
    if score is None or not math.isfinite(score) or card.grading or card.unread:
        return
    basis = card.basis if task.grader else getattr(card, "judged_by", "")
    new = BestScore(score, round(seconds, 1), str(workspace), grader_hash(task), basis)
    if _is_better(new, best_score(task.path)):
        with contextlib.suppress(BadInput, OSError):
            load_state(_file(task.path))  # raises for a newer release's file, which must stay
            save_state(_file(task.path), {"task": str(task.path), **asdict(new)})


def _is_better(new: BestScore, old: BestScore | None) -> bool:
    if old is None or old.grader != new.grader or new.score > old.score:
        return True
    # In the same workspace, a shorter time only means that the clock was reset.
    is_faster = new.workspace != old.workspace and 0 < new.seconds < (old.seconds or math.inf)
    return new.score == old.score and is_faster


def _file(path: Path) -> Path:
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:24]
    return paths.state() / "best-scores" / f"{name}.json"
