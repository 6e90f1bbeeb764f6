"""The sentences and marks of the bottleneck pane."""

from collections.abc import Sequence

from textual.content import Content

from recipes.core.system.keys import key_name
from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.plans.model import Node
from recipes.postgres.plans.units import printable
from recipes.postgres.steps.support.bottleneck_question import Case, is_minor_node, missed_gain
from recipes.postgres.teaching.hints import LAST_HINT, Hint
from widgets.common.marks import mark


def tab_label(case: Case) -> Content:
    """A query whose accepted work did not help gets no tick."""
    sign = mark("pass") if case.entry else Content("·")
    if trial := case.trial_of(case.accepted_ddl):
        sign = mark(trial.diagnosis.status)
    elif case.entry and not case.accepted_ddl and missed_gain(case):
        sign = mark("fail")
    return sign + f" {case.query.id}"


def diagnosis(trial: Trial) -> Content:
    found = trial.diagnosis
    next_step = (f" {printable(found.next_step)}" if found.next_step else "", "$text-primary")
    return Content.assemble(mark(found.status), f" {printable(found.text)}", next_step)


def after_trial(trial: Trial, fresh: bool) -> Content:
    """The diagnosis, and what enter will do."""
    enter = key_name("diagnose.try")
    if not fresh:
        then = f"\n{enter} tries it again."
    elif trial.diagnosis.verdict is Verdict.HELPS:
        then = f"\n{enter} accepts it."
    else:
        then = ""
    return diagnosis(trial) + Content.styled(then, "bold")


def instruction(node: Node | None, *, typing: bool) -> Content:
    if typing:
        label, enter = printable(node.label) if node else "", key_name("diagnose.try")
        return Content(f"Write an index for {label}. {enter} tries it, and rolls it back.")
    choose, hint = key_name("plan.choose"), key_name("diagnose.hint")
    return Content(
        f"Move to the node that wastes the time, and press {choose}. {hint} gives a hint."
    )


def minor_node_warning(case: Case, node: Node | None) -> Content:
    if not node or not is_minor_node(case.plan, node):
        return Content()
    text = f"! That node has only {case.plan.share(node) or 0:.0%} of the time: "
    return Content.styled(f"{text}{key_name('diagnose.back')} goes back.", "$text-warning")


def hints(shown: Sequence[Hint]) -> Content:
    return Content("\n").join(
        Content.assemble(
            (f"Hint {hint.level} of {LAST_HINT}: ", "bold $text-primary"), printable(hint.text)
        )
        for hint in shown
    )


def first_question_note() -> Content:
    keys = map(key_name, ("plan.explain", "diagnose.hint", "diagnose.questions"))
    text = (
        "Each line is a node: one step of the query. It takes rows from the nodes indented below "
        "it, and its time includes theirs.\n"
        "{} explains a node, {} gives a hint, and {} switches the questions off."
    )
    return Content.styled(text.format(*keys), "$foreground 65%")
