"""What a node does and what its figures mean, in plain sentences with its own numbers."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from recipes.core.engine.recipe import guides
from recipes.postgres.plans.jit import compilation
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.units import count, counted, duration, printable, size
from recipes.postgres.plans.warnings import BAD_ESTIMATE_FACTOR, BLOCK_KB, FEW_ROWS, UNCOUNTED


class Paragraph(NamedTuple):
    title: str
    text: str


@cache
def _texts() -> dict[str, str]:
    return guides("plan-help")


def _text(name: str, **values: str) -> str:
    return printable(_texts()[name].format(**values))


def what_it_does(node: Node) -> str:
    name = node.node_type.lower().replace(" ", "-")
    # The sentences about figures share the file, and a plan can name a node anything.
    known = name in _texts() and not name.startswith(("time", "loops", "est", "disc", "buffers"))
    table, index = node.relation or "the table", node.index_name or ""
    return _text(name if known else "other", table=table[:100], index=index[:100])


def node_help(plan: Plan, node: Node, *, hide_own_time: bool = False) -> list[Paragraph]:
    """With `hide_own_time`, it says how to work that out in place of giving it."""
    kind = Paragraph(printable(node.node_type[:100]), what_it_does(node))
    return [kind, *figure_help(plan, node, hide_own_time=hide_own_time)]


def figure_help(plan: Plan, node: Node, *, hide_own_time: bool = False) -> Iterator[Paragraph]:
    if node.loops == 0:
        yield Paragraph("Loops", _text("loops-never"))
        return
    if node.exclusive_ms is not None:
        yield Paragraph("Own time", _own_time(plan, node, hide_own_time))
    if (compiled := compilation(plan, least_share=0)) and compiled.node is node:
        yield Paragraph("JIT", _text("time-jit", took=duration(compiled.deferred_ms)))
    if node.loops:
        yield Paragraph("Loops", _loops(node))
    if discarded := node.rows_discarded:
        kept = node.rows_kept or 0
        read = counted(discarded + kept, "row")
        yield Paragraph("Discarded", _text("discarded", read=read, kept=count(kept)))
    if (expected := node.figure("Plan Rows")) is not None and node.node_type not in UNCOUNTED:
        yield Paragraph("Estimate", _estimate(node, expected))
    if buffers := node.buffers:
        missed = sum(node.figure(f"{kind} Read Blocks") or 0 for kind in ("Shared", "Local"))
        values = {"buffers": count(buffers), "size": size(buffers * BLOCK_KB)}
        yield Paragraph("Buffers", _text("buffers", missed=count(missed), **values))


def _own_time(plan: Plan, node: Node, hidden: bool) -> str:
    if hidden:
        return _text("time-hidden", per_loop=duration(node.figure("Actual Total Time") or 0))
    return _text(
        "time",
        inclusive=duration(node.inclusive_ms or 0),
        exclusive=duration(node.exclusive_ms or 0),
        share=f"{plan.share(node) or 0:.0%}",
    )


def _loops(node: Node) -> str:
    name = "loops-parallel" if node.processes > 1 else "loops-many"
    return _text(
        "loops-once" if node.loops == 1 else name,
        loops=count(node.loops or 0),
        processes=f"{node.processes:.3g}",
        rows_per_loop=counted(node.actual_rows or 0, "row"),
        rows=count(node.rows_kept or 0),
    )


def _estimate(node: Node, expected: float) -> str:
    rows = counted(expected, "row")
    if (actual := node.actual_rows) is None:
        return _text("estimate-only", expected=rows, cost=count(node.cost))
    low, high = sorted((max(actual, 1), max(expected, 1)))
    far = high / low >= BAD_ESTIMATE_FACTOR and high - low >= FEW_ROWS
    judgement = _text("estimate-far" if far else "estimate-fair")
    if far and actual < expected:
        judgement += f" {_text('estimate-stopped')}"
    elif high / low >= BAD_ESTIMATE_FACTOR and not far:
        judgement = _text("estimate-few")
    return _text("estimate", expected=rows, actual=count(actual), judgement=judgement)
