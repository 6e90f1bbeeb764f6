"""The debrief of the slow queries."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.content import Content
from textual.widget import Widget

from console.tui.screens.debrief import Page, heading, method, objections, row
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.units import counted, duration, printable
from recipes.postgres.steps.support.debrief import Debrief, QueryDebrief
from recipes.postgres.teaching.hints import LAST_HINT
from recipes.postgres.teaching.predictions import Answer
from recipes.postgres.teaching.reasons import why_slow
from widgets.common.marks import mark
from widgets.common.text_block import TextBlock


def read_page(workspace: Workspace) -> Page:
    return partial(_page, Debrief.of(workspace))


def _page(debrief: Debrief, warnings: Sequence[str]) -> Iterator[Widget]:
    finished = [each for each in debrief.queries if each.finished]
    if finished:
        yield from objections([*debrief.objections(), *warnings])
    else:
        yield heading("Nothing to look back on yet")
        yield TextBlock('Each query appears here once you have done it in "Find bottlenecks".')
    for each in finished:
        yield heading(f"{each.case.query.id} · {each.case.query.title}")
        yield from (row(label, value) for label, value in _query_rows(each))
    if finished and (left := [q.case.query.id for q in debrief.queries if not q.finished]):
        yield heading(f"Still to do: {', '.join(left)}")
    yield from method("postgres-method")


def _query_rows(query: QueryDebrief) -> Iterator[tuple[str, Content | str]]:
    case, plan = query.case, query.case.plan
    slow = plan.bottleneck or plan.root
    total = duration(plan.execution_time_ms or 0)
    yield "Slow", f"{slow.label}, with {plan.share(slow) or 0:.0%} of {total}."
    yield "Why", why_slow(plan, slow)
    if query.answers:
        yield "Answers", _answers(query.answers)
    for number, trial in enumerate(case.trials):
        yield "" if number else "Tried", _attempt(trial)
    result = case.accepted_ddl or "No index was recorded."
    if query.change:
        result += f"\nWith every index built: {query.change.outcome}."
    helped = bool(query.change or query.accepted) and case.accepted_ddl and not query.shortfall
    yield "Worked" if helped else "Result", Content("\n").join(map(_text, result.splitlines()))
    if query.shortfall and case.proposal and case.proposal.ddl:
        yield "Advisor", case.proposal.ddl
    levels = ", ".join(str(hint.level) for hint in case.hints)
    used = f"{counted(len(case.hints), 'hint')} (step {levels} of {LAST_HINT})"
    yield "Hints", used if case.hints else "None"


def _answers(answers: Sequence[Answer]) -> Content:
    """Each topic, with a mark for each answer to it."""
    topics = dict.fromkeys(each.topic for each in answers)
    return Content("   ").join(
        Content.assemble(
            f"{topic} ", *(mark("pass" if a.right else "fail") for a in answers if a.topic is topic)
        )
        for topic in topics
    )


def _attempt(trial: Trial) -> Content:
    diagnosis = trial.diagnosis
    text = diagnosis.text
    if diagnosis.status == "pass" and trial.after_ms is not None:
        text = f"{duration(trial.before_ms or 0)} → {duration(trial.after_ms)}"
    return Content.assemble(
        mark(trial.diagnosis.status),
        f" {printable(trial.ddl)}\n",
        (printable(text), "$foreground 65%"),
    )


def _text(text: str) -> Content:
    return Content(printable(text))
