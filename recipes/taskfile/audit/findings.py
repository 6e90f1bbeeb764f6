"""What an audit gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from recipes.taskfile.audit.variation import Variation

Kind = Literal[
    "free_points", "junk_passes", "fragile", "unstated",
    "unreachable", "editable_truth", "crash", "unstable",
]  # fmt: skip
MEANINGS: dict[Kind, str] = {
    "free_points": "Doing nothing scores above 0",
    "junk_passes": "Empty, wrong or keyword-stuffed work keeps a key that claims to check content",
    "fragile": "Work that is as right scores less",
    "unstated": "The grader needs a name that neither the prompt nor the inputs give",
    "unreachable": "No work can earn this key",
    "editable_truth": "The expected answer comes from a file that the solver can change",
    "crash": "The grader raises on missing, empty or malformed work",
    "unstable": "The same work gets different scores",
}
KINDS = tuple(MEANINGS)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    key: str
    """For a crash, which costs every key, the one that the line belongs to or else the first."""
    line: int
    """Counted in the task file."""
    problem: str
    """One sentence: what was done, and what it scored."""
    score: float | None
    """The variation's automated_score. None if the grader raised."""
    variation: Variation
    """The work that shows it."""
    contrast: Variation | None = None
    """The work to compare it with, where the proof is a difference between two scores."""
    action: str = ""
    """For junk that only passes the key: the work, as the subject of a sentence."""


@dataclass(frozen=True)
class NotTried:
    kinds: tuple[Kind, ...]
    reason: str
    keys: tuple[str, ...] = ()
    """Empty if it holds for every key."""


@dataclass(frozen=True)
class TaskAudit:
    file: Path
    idle_score: float | None = None
    """The automated_score of the untouched inputs with no reply. None if there is none."""
    findings: tuple[Finding, ...] = ()
    not_tried: tuple[NotTried, ...] = ()
    solved_score: float | None = None
    error: str = ""
    """Why the audit could not be made or finished. Findings made before that still stand."""
    has_grader: bool = True
    runs: int = 0
    seconds: float = 0.0

    @property
    def kinds_not_tried(self) -> tuple[Kind, ...]:
        """Those that were tried on no key."""
        skipped = {kind for each in self.not_tried if not each.keys for kind in each.kinds}
        return tuple(kind for kind in KINDS if kind in skipped)
