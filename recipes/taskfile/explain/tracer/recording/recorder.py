"""The functions that a rewritten grader calls, and the bounded log that they fill."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from .rewrite import PREFIX
from .snapshots import Opaque, can_keep, describe_exception, stand_in
from .syntax import Program, last_operand

# How many iterations a loop may record each time that it starts, by the length of the log so far.
ITERATIONS = ((30_000, 400), (60_000, 40), (90_000, 4))
EVENT_LIMIT = 90_000
CALLBACKS = 100
LARGE = 1_000
"""Values longer than this count against HELD_LIMIT."""
HELD_LIMIT = 20_000_000
NOTE_LIMIT = 200
SCALARS = frozenset({int, float, bool, type(None)})
SIZED = frozenset({str, bytes, list, tuple, dict, set, frozenset})
HELPERS = ("value", "test", "start", "iterate", "enter", "caught", "is_open")
LIGHT_HELPERS = ("tick", "outcome", "seen", "note", "note_caught")


class Recorder:
    """`log` holds (site, value, truth) in the order of evaluation.

    The clock counts iterations and calls, recorded or not, so it is the same in every run. A
    second run can therefore record, as its `focus`, the moments that the first one only noted.
    """

    def __init__(self, program: Program, module: str, focus: Iterable[int] = ()) -> None:
        size = len(program.nodes)
        self.log: list[tuple[int, Any, bool | None]] = []
        self.is_open = [True] * size
        self.seen = [False] * (2 * size)
        self.notes: dict[int, list[int]] = {}
        """For 2 * site + truth, the clock at the start of each loop and call then under way."""
        self._filename = program.filename
        self._module = module
        self._focus = frozenset(focus)
        self._clock = 0
        self._began = [0] * size
        self._count = [0] * size
        self._allowed = [CALLBACKS] * size
        self._before_call = {program.site[last_operand(call)] for call in program.calls}
        self._keeps: dict[type, bool] = {}
        self._large: set[int] = set()
        self._held = 0

    def install(self, namespace: dict[str, Any]) -> None:
        namespace.update({PREFIX + name: getattr(self, name) for name in HELPERS + LIGHT_HELPERS})

    def value(self, site: int, value: Any) -> Any:
        self.log.append((site, value if type(value) in SCALARS else self._keep(value), None))
        return value

    def test(self, site: int, value: Any) -> bool:
        truth = bool(value)
        self.log.append((site, value if type(value) in SCALARS else self._keep(value), truth))
        return truth

    def start(self, site: int, iterable: Any) -> Any:
        self._count[site] = 0
        length = len(self.log)
        self._allowed[site] = next((most for limit, most in ITERATIONS if length < limit), 0)
        return iterable

    def iterate(self, site: int) -> bool:
        """Whether to record this iteration."""
        self._clock = self._began[site] = clock = self._clock + 1
        index = self._count[site]
        self._count[site] = index + 1
        if (index < self._allowed[site] and len(self.log) < EVENT_LIMIT) or clock in self._focus:
            self.log.append((site, index, None))
            self.is_open[site] = True
            return True
        self.is_open[site] = False
        return False

    def enter(self, site: int) -> bool:
        """Whether to record this call: yes if recorded code made it, and for a few callbacks."""
        self._clock = self._began[site] = clock = self._clock + 1
        self._count[site] += 1
        log = self.log
        if (
            self._count[site] <= CALLBACKS
            or (log[-1][0] in self._before_call and len(log) < EVENT_LIMIT)
            or clock in self._focus
        ):
            log.append((site, None, None))
            return True
        return False

    def caught(self, site: int) -> None:
        if (error := sys.exc_info()[1]) is not None:
            self.log.append((site, describe_exception(error, self._filename), True))

    def tick(self, site: int) -> bool:
        self._clock = self._began[site] = self._clock + 1
        return True

    def outcome(self, site: int, value: Any) -> Any:
        if type(value) in SCALARS or type(value) is str:
            number = 2 * site + 1 if value else 2 * site
            if not self.seen[number]:
                self.note(number)
        return value

    def note_caught(self, site: int) -> None:
        if not self.seen[2 * site + 1]:
            self.note(2 * site + 1)

    def note(self, number: int) -> bool:
        self.seen[number] = True
        if len(self.notes) < NOTE_LIMIT:
            self.notes[number] = [clock for clock in self._began if clock]
        return True

    def _keep(self, value: Any) -> Any:
        kind = type(value)
        if kind in SIZED:
            if len(value) > LARGE and id(value) not in self._large:
                if self._held > HELD_LIMIT:
                    return Opaque(kind.__name__)
                self._held += len(value)
                self._large.add(id(value))
            return value
        if kind not in self._keeps:
            self._keeps[kind] = can_keep(kind, self._module)
        return value if self._keeps[kind] else stand_in(value)


class ForcingRecorder(Recorder):
    """Replaces chosen values, each named by its site and how often that site has run before."""

    def __init__(
        self, program: Program, module: str, focus: Iterable[int], forced: dict[Any, Any]
    ) -> None:
        super().__init__(program, module, focus)
        self._forced = forced
        self._runs = [0] * len(program.nodes)

    def value(self, site: int, value: Any) -> Any:
        return super().value(site, self._replaced(site, value))

    def test(self, site: int, value: Any) -> bool:
        return super().test(site, self._replaced(site, value))

    def _replaced(self, site: int, value: Any) -> Any:
        self._runs[site] += 1
        return self._forced.get((site, self._runs[site] - 1), value)
