"""A task file's checklist as a command prints it."""

from collections.abc import Iterator

import click
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from console.cli.terminal import status_mark
from recipes.core.system.text import printable
from recipes.taskfile.grading.scores import shown
from recipes.taskfile.grading.task_card import TaskScorecard, share_status

WIDEST_KEY = 40
MAX_FILES = 5
MAX_PRINTED_LINES = 20


class TaskText:
    def __init__(self, card: TaskScorecard, width: int) -> None:
        self._card = card
        self._width = width
        self._console = Console(width=width)

    def lines(self) -> list[str]:
        parts = [self._scores(), self._criteria(), self._keys(), self._rubric(), self._printed()]
        blocks = ("\n".join(part) for part in (*parts, self._closing()))
        return "\n\n".join(filter(None, blocks)).split("\n")

    def _wrap(self, text: str, first: str = "") -> Iterator[str]:
        """Fitted by cells, so that Chinese text wraps too, and hanging from `first`."""
        indent = cell_len(click.unstyle(first))
        lines = Text(printable(text)).wrap(self._console, max(self._width - indent, 20))
        for number, line in enumerate(lines):
            yield ((" " * indent if number else first) + line.plain).rstrip()

    def _scores(self) -> Iterator[str]:
        card, task = self._card, self._card.task
        if task.grader or not task.rubric:
            figure = "–" if card.automated_score is None else shown(card.automated_score)
            basis = f"({card.basis})" if card.basis else ""
            if card.was_graded and "overall_score" not in card.scores:
                basis += " (the mean of the keys)"
            yield from self._wrap(basis.strip(), _bold(f"Automated score {figure}") + " ")
        if task.rubric:
            figure = "?" if card.blended_score is None else shown(card.blended_score)
            share = task.weights[1] / sum(task.weights) if task.grading_type == "hybrid" else 1
            note = f"(the rubric counts for {share:.0%}; {card.judged_by})"
            yield from self._wrap(note, _bold(f"Blended score   {figure}") + " ")

    def _criteria(self) -> Iterator[str]:
        criteria = self._card.criteria
        for each in criteria:
            keys = f"  [{', '.join(each.keys)}]" if each.keys else ""
            yield from self._wrap(each.title + keys, f"{status_mark(each.status)} {each.id:>2} ")
        if apart := next((each for each in criteria if not each.keys), None):
            yield from self._wrap(apart.reason, f"{status_mark('unjudged')} means: ")

    def _keys(self) -> Iterator[str]:
        card = self._card
        rows = [(status, key, " ".join(printable(key).split()), v) for status, key, v in card.keyed]
        if not rows:
            return
        yield _bold("Scores by key")
        column = min(max(cell_len(name) for _, _, name, _ in rows), WIDEST_KEY)
        told: dict[tuple[int, str], str] = {}
        for status, key, name, value in rows:
            padding = " " * (column - cell_len(name))
            yield from self._wrap(value, f"{status_mark(status)} {name}{padding}  ")
            if status not in (None, "pass"):
                yield from self._cause(key, told)
        if card.explaining and card.short_keys:
            yield "◌ Explanations follow…"

    def _cause(self, key: str, told: dict[tuple[int, str], str]) -> Iterator[str]:
        """`told` has the causes printed so far, since one often cuts off many keys."""
        card, indent = self._card, "    "
        if not (explanation := card.explanations.get(key)):
            if text := card.explain_key(key, spoilers=True):
                yield from self._wrap(text, indent)
            return
        if (first := told.setdefault((explanation.line, explanation.text), key)) != key:
            yield from self._wrap(f"The same cause as {first} (line {explanation.line}).", indent)
            return
        yield from self._wrap(explanation.text, indent)
        for note in explanation.notes:
            yield from self._wrap(note, f"{indent}! ")
        facts = [f"{card.task.path.name} line {explanation.line}", *explanation.files[:MAX_FILES]]
        if gain := card.gain(key):
            facts.append(f"fixing it gains {_gain(gain)}")
        yield from (click.style(line, dim=True) for line in self._wrap(" · ".join(facts), indent))

    def _rubric(self) -> Iterator[str]:
        card = self._card
        if not card.task.rubric:
            return
        total = "" if card.judge_score is None else f" {shown(card.judge_score)}"
        yield from self._wrap(f"({card.judged_by})", _bold(f"Rubric{total}") + " ")
        for each, score in zip(card.task.rubric, card.rubric_scores.scores, strict=True):
            given = "" if score is None else f"  {shown(score)}"
            lead = f"{status_mark(share_status(score))} {each.weight:>4.0%} "
            yield from self._wrap(each.name + given, lead)
            for level in each.levels:
                lines = self._wrap(level.text, f"       {level.score:.2f} ")
                yield from (click.style(line, dim=level.score != score) for line in lines)
        if card.rubric_scores.notes:
            yield from self._wrap(card.rubric_scores.notes, "The judge: ")
        if card.judge_score is None:
            example = ",".join("1" for _ in card.task.rubric)
            yield from self._wrap(f"Pass --judge, or score it yourself: --rubric-scores {example}")

    def _printed(self) -> Iterator[str]:
        if lines := self._card.printed.splitlines():
            yield _bold("The grader printed")
            if (earlier := len(lines) - MAX_PRINTED_LINES) > 0:
                yield f"  … {earlier} earlier lines, which --json has"
            for line in lines[-MAX_PRINTED_LINES:]:
                yield from self._wrap(line[:1000], "  ")

    def _closing(self) -> Iterator[str]:
        card = self._card
        if card.failure:
            yield from self._wrap(card.failure, f"{status_mark('fail')} ")
        for warning in card.warnings:
            yield from self._wrap(warning, "! ")
        if (key := card.next_fix) and not card.explaining:
            gain = card.gain(key)
            worth = f", which gains {_gain(gain)}" if gain else ""
            yield from self._wrap(f"{key}{worth}.", _bold("Next best fix:") + " ")


def _gain(gain: float) -> str:
    return f"{gain:.2f}" if abs(gain) >= 0.005 else f"{gain:.1g}"


def _bold(text: str) -> str:
    return click.style(text, bold=True)
