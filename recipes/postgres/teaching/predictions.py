"""Questions on a plan, asked before their answers are shown, with feedback from its figures."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, permutations

from recipes.core.engine.questions import Option
from recipes.core.system import settings
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.units import count, counted, duration
from recipes.postgres.sql.index import quote
from recipes.postgres.teaching.index_need import IndexNeed, Key, Role, index_need
from recipes.postgres.teaching.reasons import reasons

AS_SLOW = 0.8  # of the slowest node's own time
MAX_ORDERS = 6
NO_COLUMN = "(none)"


class Topic(StrEnum):
    NODE = "node"
    WHY = "why"
    COLUMNS = "columns"
    ORDER = "order"


@dataclass(frozen=True)
class Prediction:
    topic: Topic
    prompt: str
    options: tuple[Option, ...] = ()
    """Empty if the answer is a node of the plan."""
    several: bool = False


@dataclass(frozen=True)
class Answer:
    topic: Topic
    given: str
    right: bool
    feedback: str


def questions_wanted() -> bool:
    """The user's setting."""
    return settings.switch("OPSCONSOLE_QUESTIONS", "postgres", "questions", default=True)


class Quiz:
    """`columns` are those of `need.table`. Without them, only the first two topics are asked."""

    def __init__(self, plan: Plan, columns: Sequence[str] = ()) -> None:
        self.plan = plan
        self.slow = plan.bottleneck or plan.root
        self.need = index_need(plan)
        self.predictions = self._predictions(columns) if plan.bottleneck else []

    def next(self, settled: Collection[Topic]) -> Prediction | None:
        """The first question that was neither answered rightly nor given away by a hint."""
        return next((each for each in self.predictions if each.topic not in settled), None)

    def check_node(self, node: Node) -> Answer:
        plan, own = self.plan, node.exclusive_ms or 0
        right = own >= AS_SLOW * (self.slow.exclusive_ms or 0)
        text = (
            f"{node.label} has {duration(own)} of its own, {plan.share(node) or 0:.0%} of the time"
        )
        if node.loops == 0:
            text = f"{node.label} never ran."
        elif right and node is not self.slow:
            text += f". {self.slow.label} has a little more, so go on with that one."
        elif right and (node.loops or 0) > node.processes == 1:
            each = duration(node.figure("Actual Total Time") or 0)
            text += f": {each} a loop × {count(node.loops or 0)} loops"
            text += ", less its children." if node.children else "."
        elif right:
            text += "."
        elif self.slow in node.walk():
            text += (
                f". Its {duration(node.inclusive_ms or 0)} include the nodes below it: look there."
            )
        else:
            text += ". Look elsewhere, and multiply each time by its loops."
        return Answer(Topic.NODE, node.label, right, text)

    def check(self, topic: Topic, chosen: Sequence[str]) -> Answer:
        """`chosen` holds the ids of options."""
        if topic is Topic.WHY:
            found = reasons(self.plan, self.slow)
            reason = next(each for each in found if each.id == chosen[0])
            also = [e.evidence for e in found if reason.holds and e.holds and e is not reason]
            return Answer(topic, reason.claim, reason.holds, " ".join([reason.evidence, *also]))
        assert self.need
        if topic is Topic.COLUMNS:
            return Answer(topic, ", ".join(chosen), *_check_columns(self.need, chosen))
        order = _orders(self.need)[int(chosen[0])]
        return Answer(topic, _listed(order), *_check_order(self.need, order))

    def _predictions(self, columns: Sequence[str]) -> list[Prediction]:
        *claims, other = (Option(each.id, each.claim) for each in reasons(self.plan, self.slow))
        # The usual reason must not always be under the cursor.
        random.Random(f"{self.slow.label} {self.slow.loops}").shuffle(claims)
        found = [
            Prediction(Topic.NODE, "Which node takes the most time itself?"),
            Prediction(Topic.WHY, f"Why is {self.slow.label} slow?", (*claims, other)),
        ]
        need = self.need
        if not need or not columns or not {key.column for key in need.needed} <= set(columns):
            return found
        options = (
            *(Option(name, quote(name)) for name in columns),
            Option(NO_COLUMN, NO_COLUMN, "no column narrows the rows down"),
        )
        prompt = f"Which columns of {need.table} would an index need?"
        found.append(Prediction(Topic.COLUMNS, prompt, options, several=True))
        if orders := _orders(need):
            options = tuple(Option(str(n), _listed(each)) for n, each in enumerate(orders))
            found.append(Prediction(Topic.ORDER, "In what order?", options))
        return found


def columns_answer(need: IndexNeed) -> str:
    """The columns, and what the plan does with each."""
    if not need.needed:
        kept = counted(need.scan.rows_kept or 0, "row")
        return f"No condition in this plan leaves out most of the {kept} read from {need.table}."
    text = f"In {need.table}, {'; '.join(key.use for key in need.needed)}."
    if any(key.expression for key in need.needed):
        text += " An index must hold that expression, and not the bare column."
    return text


def order_answer(need: IndexNeed) -> str:
    """Why the order matters; empty where it doesn't."""
    if not _orders(need):
        return ""
    first, last = need.needed[0], need.needed[-1]
    then = "in order, with no sort" if last.role is Role.SORT else "next to each other"
    return (
        f"Equality comes first: within one value of {first.column}, "
        f"the index has the rows for {last.column} {then}."
    )


def _check_columns(need: IndexNeed, chosen: Sequence[str]) -> tuple[bool, str]:
    names = [name for name in chosen if name != NO_COLUMN]
    if unused := [name for name in names if name not in {key.column for key in need.keys}]:
        return False, (
            f"This part of the plan does not filter, join or sort by {', '.join(unused)}. "
            "Read the conditions under the plan."
        )
    missing = [key for key in need.needed if key.column not in names]
    if not missing:
        return bool(need.needed) or not names, columns_answer(need)
    if not names:
        return False, "Most rows are read only to be left out, and an index could skip them."
    uses = "; ".join(key.use for key in need.keys if key.column in names)
    also = "is sorted by" if missing[0].role is Role.SORT else "is narrowed down by"
    return False, f"Not all: {uses}, but {need.table} {also} another column too."


def _orders(need: IndexNeed) -> list[tuple[Key, ...]]:
    """Orders to choose from, a right and a wrong one among them; none if any order would do."""
    keys = tuple(need.needed)
    roles = {key.role for key in keys}
    if Role.OTHER in roles or Role.EQUAL not in roles or len(roles) < 2:
        return []
    offered = {*islice(permutations(keys), MAX_ORDERS - 1), keys[::-1]}
    return sorted(offered, key=_listed)


def _check_order(need: IndexNeed, order: Sequence[Key]) -> tuple[bool, str]:
    equal = sum(key.role is Role.EQUAL for key in order)
    if early := next((key for key in order[:equal] if key.role is not Role.EQUAL), None):
        late = next(key for key in order[equal:] if key.role is Role.EQUAL)
        return False, (
            f"An index is sorted by its first column, then its next. After {early.column}, the "
            f"rows for one {late.column} are scattered among all the others."
        )
    sorts = [key for key in need.needed if key.role is Role.SORT]
    if [key for key in order if key.role is Role.SORT] != sorts:
        return False, f"The query sorts by {_listed(sorts)}, and the index must do the same."
    return True, order_answer(need)


def _listed(keys: Sequence[Key]) -> str:
    return f"({', '.join(quote(key.column) for key in keys)})"
