"""Hints on a plan, in steps: each gives away the answer to one more question."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from recipes.postgres.plans.model import Plan
from recipes.postgres.teaching.index_need import discards_most, index_need
from recipes.postgres.teaching.predictions import Answer, Topic, columns_answer, order_answer
from recipes.postgres.teaching.reasons import why_slow

LAST_HINT = 5
"""The index itself, which needs a database: the caller makes that one."""
GIVEN_AWAY_AT = {Topic.NODE: 2, Topic.WHY: 3, Topic.COLUMNS: 4, Topic.ORDER: 4}


@dataclass(frozen=True)
class Hint:
    level: int
    text: str


def settled_topics(answers: Iterable[Answer], hints: Iterable[Hint]) -> set[Topic]:
    level = max((hint.level for hint in hints), default=0)
    told = {topic for topic, at in GIVEN_AWAY_AT.items() if at <= level}
    return told | {answer.topic for answer in answers if answer.right}


def next_level(hints: Iterable[Hint], settled: Collection[Topic]) -> int:
    """The next hint's level, skipping hints on what the operator has already worked out."""
    level = max((hint.level for hint in hints), default=0) + 1
    for topic in (Topic.NODE, Topic.WHY):
        if topic in settled:
            level = max(level, GIVEN_AWAY_AT[topic] + 1)
    return min(level, LAST_HINT)


def still_useful(hints: Iterable[Hint], settled: Collection[Topic]) -> list[Hint]:
    """The clue on where to look is of no use once the node is known."""
    first = GIVEN_AWAY_AT[Topic.NODE] if Topic.NODE in settled else 1
    return [hint for hint in hints if hint.level >= first]


def plan_hint(plan: Plan, level: int) -> Hint:
    """A hint below the last."""
    node = plan.bottleneck or plan.root
    if level == 1:
        text = "A node's own time is its time × its loops, less that of the nodes below it."
        if any(each.processes > 1 for each in plan.nodes):
            text += " Under a Gather, divide by the processes, which run side by side."
        if (node.loops or 0) > node.processes:
            text += " Something here runs many times over."
        elif discards_most(node):
            text += " Something here throws away most of the rows that it reads."
    elif level == GIVEN_AWAY_AT[Topic.NODE]:
        text = f"{node.label} takes {plan.share(node) or 0:.0%} of the time."
    elif level == GIVEN_AWAY_AT[Topic.WHY]:
        text = why_slow(plan, node)
    elif need := index_need(plan):
        text = f"{columns_answer(need)} {order_answer(need)}".strip()
    else:
        text = f"{node.label} reads no table, so an index would have to help another node."
    return Hint(level, text)
