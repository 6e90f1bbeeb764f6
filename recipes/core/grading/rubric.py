"""A grader as data: checks, weights, a vision judge's share and caps."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

from recipes.core.grading import verdicts as verdict_store
from recipes.core.grading.results import Results
from recipes.core.grading.scorecard import ActiveCap, CriterionResult, Scorecard, Status
from recipes.core.grading.verdicts import Verdicts
from recipes.core.system.keys import key_name

Scores = Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    value: float
    reason: str = ""
    """Below full marks: the cause and what to do next."""
    count: str = ""


Check = Callable[[Results], Finding]


@dataclass(frozen=True)
class Criterion:
    id: int
    title: str
    step: str
    keys: tuple[str, ...] = ()
    passed: str = ""
    """The reason when all of its checks have full marks."""
    overrule: Callable[[Results], tuple[Status, str] | None] | None = None
    """For a status that the grader's keys can't give. It never changes the score."""


@dataclass(frozen=True)
class Group:
    """Checks that are averaged, or summed by `weights`."""

    title: str
    weight: float
    keys: tuple[str, ...]
    weights: tuple[float, ...] = ()
    key: str = ""
    """Where the grader reports the group's value."""

    def value(self, scores: Scores) -> float:
        values = [float(scores[key]) for key in self.keys]
        if self.weights:
            return _weighted(zip(self.weights, values, strict=True))
        return sum(values) / len(values)


@dataclass(frozen=True)
class Cap:
    limit: float
    reason: str
    lift: str
    when: Callable[[Scores], bool]
    step: str = ""


@dataclass(frozen=True)
class Vision:
    """The judge's part: what it is asked, which pictures it sees, and its share of the score."""

    questions: Mapping[str, str]
    instruction: str
    pictures: Callable[[Results], list[str]]
    work_weight: float
    weight: float

    def mean(self, scores: Scores) -> float | None:
        """None when no judge was asked."""
        if "judge_method" not in scores:
            return None
        return sum(float(scores[key]) for key in self.questions) / len(self.questions)


@dataclass(frozen=True)
class ScoreBreakdown:
    """Each stage of the calculation, from the checks to the overall score."""

    groups: tuple[tuple[Group, float], ...]
    work: float
    judge: float | None
    uncapped: float
    caps: tuple[Cap, ...]
    """Those in force, lowest first."""
    overall: float


@dataclass(frozen=True)
class Rubric:
    recipe: str
    checks: Mapping[str, Check]
    criteria: tuple[Criterion, ...]
    groups: tuple[Group, ...] = ()
    """By default, all checks weigh the same."""
    vision: Vision | None = None
    caps: tuple[Cap, ...] = ()
    digits: int | None = None
    """The grader rounds to this many digits, before the caps."""
    clamped: bool = False
    read_pictures: tuple[str, ...] = ()
    """The screenshots that the checks read by OCR."""
    remarks: Callable[[Results, Scores], list[str]] = lambda results, scores: []
    implied: Callable[[Scores, Scores], Scores] = lambda was, now: now
    """Given the scores before and after a hypothetical change, updates those derived from it."""

    def __post_init__(self) -> None:
        if not self.groups:
            object.__setattr__(self, "groups", (Group("Checks", 1.0, tuple(self.checks)),))

    @property
    def judge_questions(self) -> Mapping[str, str]:
        return self.vision.questions if self.vision else {}

    def judged_pictures(self, results: Results) -> list[str]:
        return self.vision.pictures(results) if self.vision else []

    def tally(self, scores: Scores) -> ScoreBreakdown:
        groups = tuple((group, group.value(scores)) for group in self.groups)
        uncapped = work = _weighted((group.weight, value) for group, value in groups)
        judge = self.vision.mean(scores) if self.vision else None
        if self.vision and judge is not None:
            uncapped = self.vision.work_weight * work + self.vision.weight * judge
        if self.digits is not None:
            uncapped = round(uncapped, self.digits)
        caps = sorted((cap for cap in self.caps if cap.when(scores)), key=lambda cap: cap.limit)
        overall = min([uncapped, *(cap.limit for cap in caps)])
        if self.clamped:
            overall = max(0.0, min(1.0, overall))
        return ScoreBreakdown(groups, work, judge, uncapped, tuple(caps), overall)

    def grade(self, results: Results, verdicts: Verdicts | None = None) -> Scorecard:
        """Score the workspace. Without `verdicts`, those kept in it count, if they still hold."""
        results.read_ahead(*self.read_pictures)
        findings = {key: self._run_check(key, results) for key in self.checks}
        scores: dict[str, Any] = {key: finding.value for key, finding in findings.items()}
        shown = [results.path(name) for name in self.judged_pictures(results)]
        given = verdicts or verdict_store.saved(results.workspace, shown)
        judged = given if isinstance(given, Verdicts) and shown else None
        if judged:
            scores |= {key: judged.answers.get(key, 0.0) for key in self.judge_questions}
            scores["judge_method"] = judged.method
        tally = self.tally(scores)
        scores |= {group.key: value for group, value in tally.groups if group.key}
        scores["overall_score"] = tally.overall
        judge_status = self._judge_status(judged, lapsed=given == "lapsed", shown=bool(shown))
        criteria = tuple(
            self._criterion_result(each, results, findings, judge_status) for each in self.criteria
        )
        remarks = self.remarks(results, scores)
        return Scorecard(
            self.recipe,
            tally.overall,
            scores,
            criteria,
            tuple(self._active_cap(cap, scores, judged) for cap in tally.caps),
            tally.uncapped,
            (*results.warnings.values(), *remarks, *self._unknown_verdict_warnings(judged)),
            judged.basis if judged else "",
            len(results.unread),
            judge_failed=bool(judged and judged.failed),
            simulated=bool(judged and judged.source == "simulated"),
        )

    def _run_check(self, key: str, results: Results) -> Finding:
        try:
            return self.checks[key](results)
        except Exception as error:
            error.add_note(f"in the check {key!r} of the recipe {self.recipe}")
            raise

    def _active_cap(self, cap: Cap, scores: Scores, judged: Verdicts | None) -> ActiveCap:
        """If a cap applies only because the judge failed, the fix is to ask again."""
        agreed = {**scores, **dict.fromkeys(self.judge_questions, 1.0), "judge_method": "vlm"}
        if judged and judged.failed and not cap.when(agreed):
            return ActiveCap(cap.limit, cap.reason, "ask again, since the judge failed", cap.step)
        return ActiveCap(cap.limit, cap.reason, cap.lift, cap.step)

    def _criterion_result(
        self,
        criterion: Criterion,
        results: Results,
        findings: Mapping[str, Finding],
        judge_status: tuple[Status, str],
    ) -> CriterionResult:
        own = [findings[key] for key in criterion.keys if key in findings]
        if criterion.overrule and (ruling := criterion.overrule(results)):
            status, reason = ruling
        elif own:
            status = _status([finding.value for finding in own])
            reasons = (each.reason for each in own if each.value < 1 and each.reason)
            reason = " ".join(dict.fromkeys(reasons)) or criterion.passed
        elif unknown := [key for key in criterion.keys if key not in self.judge_questions]:
            status, reason = "unjudged", f"The recipe's rubric has no check named {unknown[0]!r}."
        elif self.vision:
            status, reason = judge_status
        else:
            status, reason = "unjudged", "No check of the recipe's rubric decides this."
        count = own[0].count if own else ""
        return CriterionResult(
            criterion.id, criterion.title, status, reason, criterion.step, count, criterion.keys
        )

    def _judge_status(
        self, judged: Verdicts | None, *, lapsed: bool, shown: bool
    ) -> tuple[Status, str]:
        """The status of the criterion that the judge decides."""
        key = key_name("console.judge")
        ask = f"Ask a judge ({key} in the console, or --judge), or pass --verdicts."
        if not shown:
            return "unjudged", "There is no picture for a judge to look at yet."
        if lapsed:
            return "unjudged", f"The verdict lapsed when the pictures changed. {ask}"
        if not judged:
            return "unjudged", f"No vision judge has seen the pictures. {ask}"
        if judged.failed:
            cause = f" ({judged.note})" if judged.note else ""
            return "fail", f"The judge failed{cause}, which the grader counts as no. Ask again."
        answers = {key: judged.answers.get(key, 0.0) for key in self.judge_questions}
        who = {"operator": "The operator", "simulated": "The simulated judge"}
        judge = who.get(judged.source, "The judge")
        denied = [self.judge_questions[key] for key, answer in answers.items() if answer < 1]
        if not denied:
            return "pass", f"{judge} said yes to every question."
        reason = f"{judge} said no to: {' '.join(denied)} Retake the pictures and ask again."
        return _status(list(answers.values())), reason

    def _unknown_verdict_warnings(self, judged: Verdicts | None) -> list[str]:
        unknown = sorted(judged.answers.keys() - self.judge_questions.keys()) if judged else []
        if not unknown:
            return []
        known = ", ".join(self.judge_questions)
        return [f"The grader ignores the verdicts {', '.join(unknown)}. Its keys are {known}."]


def _status(values: list[float]) -> Status:
    if min(values) >= 1:
        return "pass"
    return "partial" if max(values) > 0 else "fail"


def _weighted(terms: Iterable[tuple[float, float]]) -> float:
    # Left to right, as the graders write it: `sum` compensates from Python 3.12 on.
    total: float = reduce(add, (weight * value for weight, value in terms))
    return total
