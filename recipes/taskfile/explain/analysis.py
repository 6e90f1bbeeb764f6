"""What a traced run of a grader shows."""

from dataclasses import dataclass, field

from recipes.core.grading.explanation import Explanation


@dataclass(frozen=True)
class LookedFor:
    """A file, a folder or a glob that the grader looked for or read."""

    path: str
    """Relative to the workspace."""
    found: bool
    line: int = 0
    is_glob: bool = False
    is_folder: bool = False
    alternative_to: str = ""
    """The path that the grader tried first, if this one is only a second choice."""


@dataclass(frozen=True)
class ScoreCap:
    """A limit that lowered overall_score."""

    before: float
    limit: float
    condition: str
    """Without the wanted values, which the explanation of overall_score has."""
    line: int = 0


@dataclass(frozen=True)
class KeySource:
    """Where a key, full or short, got its value."""

    line: int
    files: tuple[str, ...] = ()
    conditions: tuple[tuple[int, str, bool], ...] = ()
    """The line, the source and the outcome of each condition that it depends on."""
    names: tuple[str, ...] = ()
    """The fields and columns that were looked up in those files."""
    checks_content: bool = False
    """False if it rests on no more than the presence of files."""


@dataclass(frozen=True)
class Analysis:
    explanations: dict[str, Explanation] = field(default_factory=dict)
    looked_for: tuple[LookedFor, ...] = ()
    reads_reply: bool = False
    withheld: str = ""
    """Why there are no explanations, if the traced run could not be trusted."""
    judge_keys: frozenset[str] = frozenset()
    tool_call_keys: frozenset[str] = frozenset()
    caps: tuple[ScoreCap, ...] = ()
    sources: dict[str, KeySource] = field(default_factory=dict)
