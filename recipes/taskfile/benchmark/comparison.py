"""Several attempts at one task, as the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recipes.core.grading.scorecard import Scorecard, Status
from recipes.taskfile.grading.scores import OVERALL, numeric, shown, strict_json
from recipes.taskfile.grading.task_card import TaskScorecard, share_status

ABSENT = "–"


@dataclass(frozen=True)
class ScoredAttempt:
    folder: Path
    card: Scorecard
    answers: tuple[str, ...] = ()
    """The files of its replies, transcript or verdicts."""


@dataclass(frozen=True)
class Cell:
    value: Any = None
    text: str = ABSENT
    status: Status | None = None
    cause: str = ""
    """Why it is short, if it is."""
    line: int | None = None

    def equals(self, other: "Cell") -> bool:
        same_value = self.value == other.value or repr(self.value) == repr(other.value)  # NaN
        return same_value and self.status == other.status


@dataclass(frozen=True)
class Row:
    name: str
    cells: tuple[Cell, ...]

    @property
    def differs(self) -> bool:
        """A row of text, such as an error message, is no score and is never marked."""
        first, *others = self.cells
        return any(each.status for each in self.cells) and not all(map(first.equals, others))


def totals(cards: Sequence[Scorecard]) -> list[Row]:
    if not isinstance(cards[0], TaskScorecard):
        return [Row("Score", tuple(_figure(card.overall_score) for card in cards))]
    rows = [Row("Automated score", tuple(_figure(card.automated_score) for card in cards))]
    if cards[0].task.rubric:
        cells = (_figure(card.blended_score, Cell(None, "", "unjudged")) for card in cards)
        rows.append(Row("Blended score", tuple(cells)))
    return rows


def rows(cards: Sequence[Scorecard]) -> list[Row]:
    """A task file's keys and rubric, or a recipe's criteria."""
    tasks = [card for card in cards if isinstance(card, TaskScorecard)]
    if not tasks:
        return _criteria(cards)
    keys = sorted({key: 0 for card in tasks for key in card.scores}, key=lambda k: k == OVERALL)
    found = [Row(key, tuple(_key_cell(card, key) for card in tasks)) for key in keys]
    if any(card.judge_score is not None for card in tasks):
        for index, criterion in enumerate(tasks[0].task.rubric):
            cells = tuple(_rubric_cell(card, index) for card in tasks)
            found.append(Row(f"Rubric: {criterion.name}", cells))
    return found


def as_json(attempts: Sequence[ScoredAttempt]) -> dict[str, Any]:
    """The last attempt's fields stay at the top, where a repeated -w has always put them."""
    reports = [each.card.as_json() for each in attempts]
    table = rows([each.card for each in attempts])
    return {
        **reports[-1],
        "attempts": [
            {"workspace": str(each.folder), "answers": each.answers, **report}
            for each, report in zip(attempts, reports, strict=True)
        ],
        "rows": [
            {
                "key": row.name,
                "values": strict_json([cell.value for cell in row.cells]),
                "differs": row.differs,
                "causes": [cell.cause or None for cell in row.cells],
            }
            for row in table
        ],
    }


def _figure(score: float | None, unknown: Cell | None = None) -> Cell:
    if score is None:
        return unknown or Cell()
    return Cell(score, shown(float(score)), share_status(score))


def _key_cell(card: TaskScorecard, key: str) -> Cell:
    if key not in card.scores:
        return Cell()
    value, status = card.scores[key], card.statuses.get(key)
    if status in (None, "pass"):
        return Cell(value, shown(value), status)
    explanation = card.explanations.get(key)
    cause = card.explain_key(key, spoilers=True) or "The cause is not known."
    if explanation:
        cause = " ".join((cause, *explanation.notes))
    return Cell(value, shown(value), status, cause, explanation.line if explanation else None)


def _rubric_cell(card: TaskScorecard, index: int) -> Cell:
    score = card.rubric_scores.scores[index]
    if score is None:
        return Cell(None, "", "unjudged")
    level = next((e.text for e in card.task.rubric[index].levels if e.score == score), "")
    cause = f"{level} ({card.judged_by})".strip() if score < 1 else ""
    return Cell(score, shown(float(score)), share_status(score), cause)


def _criteria(cards: Sequence[Scorecard]) -> list[Row]:
    found = []
    for results in zip(*(card.criteria for card in cards), strict=False):
        cells = []
        for card, each in zip(cards, results, strict=True):
            scores = list(numeric({key: card.scores.get(key) for key in each.keys}).values())
            mean = sum(scores) / len(scores) if scores else None
            cause = "" if each.status == "pass" else each.reason
            cells.append(Cell(mean, each.count, each.status, cause))
        found.append(Row(f"{results[0].id:>2} {results[0].title}", tuple(cells)))
    return found
