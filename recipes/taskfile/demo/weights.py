"""How a task's automated score is built from its keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from recipes.taskfile.demo.formula import TOLERANCE, Cap, Formula
from recipes.taskfile.demo.grader_code import GraderCode
from recipes.taskfile.explain.criteria import match_criteria
from recipes.taskfile.grading.scores import OVERALL, numeric
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.reading.reader import Task

Source = Sequence[tuple[int, str]]


@dataclass(frozen=True)
class Key:
    name: str
    weight: float | None
    """What otherwise perfect work loses of the automated score when this key is 0."""
    criterion: str
    source: Source


@dataclass(frozen=True)
class Weights:
    method: Literal["mean", "formula", "unknown"]
    keys: tuple[Key, ...]
    caps: Sequence[Cap] = ()
    overall_source: Source = ()
    keys_vary: bool = False
    """Some keys are known only from the code: the grader gave fewer for the work it saw."""
    factors: Sequence[str] = ()
    """What else the total is multiplied by."""
    gates: Sequence[str] = ()
    """The keys for whose 0 the grader returns early, with a total of 0."""

    @property
    def required(self) -> list[Key]:
        """The keys without which the others earn nothing, such as one that multiplies them."""
        weighted = [key for key in self.keys if key.weight]
        whole = [key for key in weighted if (key.weight or 0) > 1 - TOLERANCE]
        factors = whole if len(whole) < len(weighted) else []
        return [k for k in self.keys if k in factors or (k.name in self.gates and not k.weight)]


def measure(task: Task, idle: TaskScorecard, solved: TaskScorecard | None) -> Weights:
    """The cards are of the untouched inputs, and of work known to be right."""
    assert task.grader
    code = GraderCode(task.grader)
    best = solved if solved and solved.was_graded else idle
    seen = list(numeric(best.scores))
    is_complete = best is solved and best.passed
    names = list(dict.fromkeys(seen if is_complete else [*code.returned_keys(), *seen]))
    if set(names) == set(seen):
        names = seen

    def described(weights: dict[str, float | None]) -> tuple[Key, ...]:
        titles = dict(task.criteria)
        matched = match_criteria(task, weights)
        criteria = {key: titles[id] for id, keys in matched.items() for key in keys}
        return tuple(
            Key(name, weight, criteria.get(name, ""), _source(code, name, best))
            for name, weight in weights.items()
        )

    if OVERALL not in names:
        shares = {name: 1 / len(names) for name in names}
        return Weights("mean", described({**shares}), keys_vary=names != seen)
    formula, overall = Formula(code, names), _source(code, OVERALL, best)
    measured = formula.weights(task, best.scores) if best.was_graded or best.failure else None
    if measured is None:
        unknown = described(dict.fromkeys(name for name in names if name != OVERALL))
        return Weights("unknown", unknown, formula.caps, overall)
    gates = formula.gates(task)
    kept = {name: weight for name, weight in measured.items() if weight or name in (*seen, *gates)}
    keys = described({**kept})
    return Weights("formula", keys, formula.caps, overall, factors=formula.factors, gates=gates)


def _source(code: GraderCode, key: str, card: TaskScorecard) -> Source:
    """Where the code names the key, or else where the traced run saw it set."""
    traced = card.analysis.sources.get(key)
    return code.excerpt(key) or code.lines([traced.line] if traced else [])
