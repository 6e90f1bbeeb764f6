"""Causes behind a score that stands in the grader's source: a table's entry, or a cap."""

from __future__ import annotations

import ast

from ..slicing.trace import Event
from ..wording.values import show, spoiler
from . import arithmetic
from .cause import Asker, Cause, Kind


def looked_up(ask: Asker, chain: list[Event]) -> list[Cause]:
    """A mark that the grader took from its own table, by a key that came from the work."""
    for part in chain:
        if not (part.whole and isinstance(part.node, (ast.Subscript, ast.Call))):
            continue
        node = part.node.slice if isinstance(part.node, ast.Subscript) else part.node.args[0]
        index, table = ask.slicer.trace.operand(part, node), part.whole.value
        if ask.slicer.provenance.weight(index) < 2 or part.number is None:
            continue
        if not isinstance(table, (dict, list, tuple)):
            continue
        entries = table.items() if isinstance(table, dict) else enumerate(table)
        marks = [(mark, key) for key, mark in entries if isinstance(mark, (int, float))]
        mark, best = max(marks, key=lambda each: each[0], default=(0, None))
        if mark < 1:  # weights, not marks
            continue
        if isinstance(best, int) and (causes := ask.deeper(index, best > (index.number or 0))):
            return causes
        text = f"{ask.subjects.name(index)} is {show(index.value)}, "
        return ask.leaf(Kind.CHECK, part, f"{text}but {spoiler(show(best))} is wanted", found=index)
    return []


def overwritten(ask: Asker, chain: list[Event]) -> list[Cause]:
    """A fixed number that replaced a higher, computed score."""
    limit = chain[-1].number
    for link in reversed(chain):
        if link.whole:
            base, _ = ask.slicer.flow.entries.key_history(link)
        else:
            base = (
                ask.slicer.flow.writes.history(link)[0] if isinstance(link.node, ast.Name) else None
            )
        if base is None or limit is None or base.writer.value is None:
            continue
        earlier = Event(base.event.time, link.node, None)
        earlier.whole, earlier.key = link.whole, link.key
        if not link.whole and not ask.slicer.flow.source(earlier):
            earlier = _last_load(ask, earlier)
        previous = earlier if earlier.number is not None else ask.slicer.flow.source(earlier)
        if previous and limit < (previous.number or 0) <= 1:
            is_computed = not isinstance(ask.slicer.flow.origin(previous).node, ast.Constant)
            if is_computed and (reasons := ask.guarded(base.event)):
                before = previous.number or 0
                return [arithmetic.capped(base.event, before, limit, reasons)]
    return []


def _last_load(ask: Asker, load: Event) -> Event:
    """An accumulator's value is recorded only where it is read."""
    program = ask.slicer.program
    _, updates = ask.slicer.flow.writes.history(load)
    loads = [
        ask.slicer.trace.latest(node, load.time)
        for node in program.nodes
        if isinstance(node, ast.Name) and node.id == load.node.id
    ]
    last = max(loads, key=lambda event: event.time)
    return last if updates and last.time > updates[-1].event.time else load
