"""What became of an index that was tried on a query."""

from dataclasses import dataclass
from enum import StrEnum

from recipes.core.grading.scorecard import Status
from recipes.postgres.plans.model import Plan


class Verdict(StrEnum):
    HELPS = "helps"
    IGNORED = "ignored"
    NO_GAIN = "no_gain"
    SLOWER = "slower"

    @property
    def label(self) -> str:
        return self.replace("_", " ")


class Cause(StrEnum):
    UNRELATED = "unrelated"
    NOT_LEADING = "not_leading"
    EXPRESSION = "expression"
    CAST = "cast"
    PATTERN = "pattern"
    OPERATOR = "operator"
    PREDICATE = "predicate"
    SORT_ORDER = "sort_order"
    UNSELECTIVE = "unselective"
    STATISTICS = "statistics"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return self.replace("_", " ")


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    cause: Cause | None  # None if nothing is wrong with the index; one that helps can have a cause
    text: str  # what happened and why, in the query's own columns and numbers
    next_step: str = ""  # what to think about next; never the DDL

    @property
    def status(self) -> Status:
        """A tick is only for an index that helps and has nothing wrong with it."""
        if self.verdict is not Verdict.HELPS:
            return "fail"
        return "partial" if self.cause else "pass"

    @property
    def label(self) -> str:
        return f"{self.verdict.label} ({self.cause.label})" if self.cause else self.verdict.label

    @property
    def full_text(self) -> str:
        return f"{self.text} {self.next_step}".strip()


@dataclass(frozen=True)
class Trial:
    """One attempt: one or more indexes, tried together on one query."""

    ddl: str
    query: str  # its id
    diagnosis: Diagnosis
    used: bool
    before_ms: float | None  # None if the query was only planned
    after_ms: float | None
    size_bytes: int
    plan_before: Plan
    plan: Plan  # with the index


@dataclass(frozen=True)
class Finding:
    """What the evidence says of one index, before the verdict is put in front of it."""

    cause: Cause | None
    text: str = ""
    next_step: str = ""
