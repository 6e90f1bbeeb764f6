"""What a grader's own overall_score would be with one key fixed."""

from __future__ import annotations

import ast
import time
from collections.abc import Callable, Iterator
from typing import Any

from .causes.cause import Cause
from .recording.syntax import called
from .sentences import flattened
from .slicing.slicer import Slicer
from .slicing.trace import Event

Forced = dict[tuple[int, int], Any]
OVERALL = "overall_score"


class Gains:
    """Runs the grader again with chosen values forced, for as long as the time allows."""

    def __init__(
        self, slicer: Slicer, overall: float, rerun: Callable[[Forced], Any], seconds: float
    ) -> None:
        self._slicer, self._overall, self._rerun = slicer, overall, rerun
        self._left = seconds
        self._one_run = 0.0

    def expect(self, seconds: float) -> None:
        self._one_run = seconds

    def of(self, key: str, score: Event, causes: list[Cause]) -> float | None:
        """None if no forced run could earn the key, or there was no time for one."""
        was_cut_off = any(cause.decision and cause.decision.jump for cause in causes)
        gain = self._try(key, self._full_marks(score))
        if not gain:
            switched = self._try(key, self._switched(causes))
            return switched if switched is not None or was_cut_off else gain
        return gain

    def _try(self, key: str, forced: Forced) -> float | None:
        if not forced or self._left < self._one_run:
            return None
        began = time.perf_counter()
        try:
            scores = self._rerun(forced)
            is_earned = scores[key] >= 1
            return round(float(scores[OVERALL]) - self._overall, 6) if is_earned else None
        except Exception:  # a forced value may be one that the grader can't go on with
            return None
        finally:
            self._left -= time.perf_counter() - began

    def _full_marks(self, score: Event) -> Forced:
        """The key's value set to 1, wherever the same number stood on its way to the key."""
        events = [event for event in self._carriers(score) if not event.whole]
        full = True if isinstance(score.value, bool) else 1.0
        return {self._name(event): full for event in events if isinstance(event.node, ast.expr)}

    def _carriers(self, event: Event) -> Iterator[Event]:
        trace, flow = self._slicer.trace, self._slicer.flow
        chain = flow.chain(event)
        yield from chain
        made = chain[-1]
        if made.whole:
            return
        if called(made.node) in ("round", "float") and made.node.args:
            inner = trace.arguments(made)[0]
            if inner.number is not None:
                yield from self._carriers(inner)
        elif isinstance(made.node, ast.Name) and (updates := flow.writes.history(made)[1]):
            targets = self._slicer.program.bindings(made.node)
            for node in self._slicer.program.nodes:
                if isinstance(node, ast.Name) and self._slicer.program.bindings(node) is targets:
                    yield from trace.between(node, updates[-1].event.time)

    def _switched(self, causes: list[Cause]) -> Forced:
        """Each deciding condition turned the other way."""
        tests = [cause.decision.event for cause in flattened(causes) if cause.decision]
        return {
            self._name(test): not test.truth
            for test in tests
            if test.tested is not None and isinstance(test.node, ast.expr)
        }

    def _name(self, event: Event) -> tuple[int, int]:
        return self._slicer.program.site[event.node], self._slicer.trace.occurrence(event)
