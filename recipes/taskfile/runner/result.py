"""What one run of a grader gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Failure:
    """Why a grader gave no scores."""

    text: str
    """The whole message for the operator, with the way out."""
    exception: str = ""
    """The name of the type that the grader raised, if it did."""
    message: str = ""
    line: int | None = None
    """Where it raised, counted in the task file."""
    timed_out: bool = False
    out_of_memory: bool = False
    missing_module: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Graded:
    scores: Mapping[str, Any] = field(default_factory=dict)
    """As the grader returned them: NaN, infinity, strings and negative numbers too."""
    failure: Failure | None = None
    warnings: tuple[str, ...] = ()
    basis: str = ""
    judge_failed: bool = False
    judge_missing: bool = False
    """The grader asked for a judge and got none, so its judge's keys are unjudged."""
    missing_modules: tuple[str, ...] = ()
    """Those that it tried to import, whether or not it went on without them."""
    stdout: str = ""
    stderr: str = ""
    seconds: float = field(default=0.0, compare=False)
    """The grader's own time, without the copy and the judge."""
    trace: Any = None
    """The tracer's report, if one was asked for. Such a run's scores are only for comparison."""
