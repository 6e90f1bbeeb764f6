"""The JSON that a traced run hands back."""

from __future__ import annotations

import ast
import glob
import math
import os
from functools import cached_property
from typing import Any

from .causes.blame import Blame
from .causes.cause import Cause, Kind
from .causes.suspects import suspects
from .gains import OVERALL
from .recording.snapshots import Caught, Opaque
from .sentences import LENGTH, clipped, flattened, tell
from .slicing.slicer import Slicer
from .slicing.trace import Event
from .wording.values import COLLECTIONS, counted, listed, show, source, unmarked

LOOKED_FOR_LIMIT = 500
CONDITION_LIMIT = 40


class Report:
    def __init__(self, slicer: Slicer, returned: Event) -> None:
        self.slicer = slicer
        self.trace, self.program, self.provenance = slicer.trace, slicer.program, slicer.provenance
        every = {str(key): slicer.flow.item(returned, key, returned) for key in returned.value}
        for score in every.values():
            score.time = returned.time + 1
            if type(score.value).__module__ == "numpy" and getattr(score.value, "shape", 0) == ():
                score.value = score.value.item()
        self.scores = {key: score for key, score in every.items() if score.number is not None}
        self.short = [key for key, score in self.scores.items() if not (score.number or 0) >= 1]
        self.causes: dict[str, list[Cause]] = {}
        self._blame = Blame(slicer)
        self._lenient_blame = Blame(slicer, any_condition=True)

    def key(self, key: str) -> dict[str, Any]:
        """Where the key got its value and, if it is short, why."""
        score = self.scores[key]
        entry = self._source(score)
        if key in self.short:
            causes = self._blame.explain(score)
            is_fixed = not causes
            self.causes[key] = causes = causes or self._lenient_blame.explain(score)
            entry["explanation"] = self._explanation(key, score, causes, is_fixed)
            ends = [cause.kind for cause in flattened(causes) if not cause.details]
            if all(kind is Kind.VALUE for kind in ends):
                self._add_suspects(entry["explanation"], score)
            judged = [kind is Kind.JUDGE for kind in ends]
            entry["judge"] = any(judged) and (key != OVERALL or all(judged))
            entry["tools"] = bool(ends) and all(kind is Kind.TOOL_CALL for kind in ends)
            entry["reply"] = (entry["reply"] or Kind.NO_REPLY in ends) and not entry["tools"]
        return entry

    @cached_property
    def _deciding_events(self) -> set[Event]:
        found = (self._blame.explain(self.scores[key]) for key in self.short if key != OVERALL)
        return {cause.event for causes in found for cause in flattened(causes)}

    def _add_suspects(self, explanation: dict[str, Any], score: Event) -> None:
        causes = suspects(self._blame, score, self._deciding_events)
        if not causes:
            return
        found = f" It may rest on this: {tell(self.slicer, causes, str(score.key), LENGTH // 2)}"
        found = self.slicer.files.shorten(found)
        explanation["text"] = clipped(explanation["text"], LENGTH - len(unmarked(found))) + found

    def unknown(self, key: str) -> dict[str, Any]:
        """For a key whose analysis failed or ran out of time."""
        line = self.program.line(self.scores[key].node)
        entry: dict[str, Any] = {"line": line}
        if key in self.short:
            text = f"It is {show(self.scores[key].value)}. The cause is not known."
            entry["explanation"] = {"line": line, "text": text}
        return entry

    def _set_at(self, score: Event) -> Event:
        """The expression whose value was stored under the key."""
        chain = self.slicer.flow.chain(score)
        parts = [at for at, link in enumerate(chain[:-1]) if link.whole and link.key == score.key]
        if parts:
            return chain[parts[-1] + 1]
        _, updates = self.slicer.flow.entries.key_history(chain[-1])
        return updates[-1].event if updates else chain[-1]

    def _source(self, score: Event) -> dict[str, Any]:
        set_at = self._set_at(score)
        around = [d.event for ds in self.slicer.control.local_guards(set_at) for d in ds][:10]
        events = [score, *around]
        facts = self.provenance.facts
        files = [path for kind in ("read", "probed") for path in facts(kind, *events)]
        conditions = sorted(
            (self.program.line(node), unmarked(source(node, 120)).strip("`"), truth)
            for node, truth in facts("condition", *events)[:CONDITION_LIMIT]
        )
        return {
            "line": self.program.line(set_at.node),
            "files": list(dict.fromkeys([*files, *facts("listed", *events)]))[:50],
            "conditions": conditions,
            "names": facts("name", *events)[:50],
            "checks_content": any(facts(kind, *events) for kind in ("read", "reply", "program")),
            "reply": bool(facts("reply", score)),
            "judge": score.key != OVERALL and bool(facts("judge", score)),
        }

    def _explanation(
        self, key: str, score: Event, causes: list[Cause], is_fixed: bool
    ) -> dict[str, Any]:
        set_at = self._set_at(score)
        number = score.number or 0.0
        opening = ""
        if math.isnan(number) or number < 0:
            state = "NaN, not a number" if math.isnan(number) else f"{show(number)}, below zero"
            opening = f"The grader gave {state}. "
        if key == OVERALL and not any(cause.cap for cause in causes[:1]):
            opening += self._short_parts(causes)
        if not causes:
            line = self.program.line(set_at.node)
            return {"line": line, "text": opening + self._without_cause(set_at, line)}
        if is_fixed:
            opening += "No file or reply was seen to affect it. "
        every = list(flattened(causes))
        text = opening + tell(self.slicer, causes, key, LENGTH - len(opening))
        caps = [
            [*cause.cap, tell(self.slicer, cause.details, key), self._line(cause)]
            for cause in every
            if cause.cap and cause.details
        ]
        return {
            "line": self._line(causes[0]),
            "text": clipped(self.slicer.files.shorten(text), LENGTH),
            "files": list(dict.fromkeys(path for cause in every for path in cause.files))[:10],
            "names": list(dict.fromkeys(name for cause in every for name in cause.names))[:10],
            "values": self._values(every[:3]),
            "caps": caps,
            "kind": causes[0].kind.name.lower(),
        }

    def _without_cause(self, set_at: Event, line: int) -> str:
        made = self.slicer.flow.origin(set_at)
        if isinstance(made.node, ast.Constant):
            return (
                f"Line {line} sets it to {show(made.value)}, and nothing that ran could raise it."
            )
        formula = self._blame.subjects.formula(made)
        given = f"{source(made.node)}, which is {formula}" if formula else source(set_at.node)
        return f"Line {line} sets it from {given}. The cause is not known."

    def _short_parts(self, causes: list[Cause]) -> str:
        """The short keys that share a cause with overall_score."""
        events = {cause.event for cause in flattened(causes)}
        keys = [
            key
            for key, own in self.causes.items()
            if key != OVERALL and any(cause.event in events for cause in flattened(own))
        ]
        if not keys or (causes[0].decision and causes[0].decision.jump):
            return ""
        verb = "is" if len(keys) == 1 else "are"
        return f"It is under 1 because {listed(keys, room=80)} {verb} short. "

    def _line(self, cause: Cause) -> int:
        caught = cause.event.value
        if isinstance(caught, Caught) and caught.raised_at:
            return caught.raised_at
        return self.program.line(cause.event.node)

    def _values(self, causes: list[Cause]) -> list[tuple[int, int, str, bool]]:
        """(line, column, text, whether it is the wanted value) of the deciding operands."""
        shown = {}
        for cause in causes:
            for event in (cause.found, cause.wanted, None if cause.found else cause.event):
                if not event or not event.known or isinstance(event.node, ast.Constant):
                    continue
                if isinstance(event.node, ast.expr):
                    place = (event.node.lineno, self.program.column(event.node))
                    shown[place] = (self._brief(event.value), self._is_spoiler(event, cause))
        return [(*place, *shown[place]) for place in sorted(shown) if shown[place][0]]

    def _is_spoiler(self, event: Event, cause: Cause) -> bool:
        """Whether the wanted value is this one, or could be worked out from it."""
        if event is cause.wanted or self.provenance.is_answer(event):
            return True
        if cause.kind in (Kind.VALUE, Kind.MISMATCH, Kind.COUNT) and event.truth:
            is_count = isinstance(event.value, int) and not self._blame.subjects.formula(event)
            is_read = cause.kind is Kind.MISMATCH and not self._blame.subjects.formula(event)
            return not (is_count or is_read or self._blame.subjects.place(event).name)
        return False

    def _brief(self, value: Any) -> str:
        if isinstance(value, COLLECTIONS) and len(value) > 4:
            return counted(len(value), "item")
        return "" if isinstance(value, Opaque) else self.slicer.files.shorten(show(value, 40))

    def looked_for(self) -> list[dict[str, Any]]:
        files = self.slicer.files
        found: dict[str, dict[str, Any]] = {}
        first_missing = ""
        for call, touch in files.attempts():
            if touch.path in found or os.path.isabs(touch.path) or touch.path == ".":
                continue
            path = self.trace.inputs(call)[0]
            if not touch.is_glob and self._was_listed(path):
                continue
            if touch.is_glob:
                pattern = os.path.join(glob.escape(files.workspace), touch.path)
                is_there = next(glob.iglob(pattern, recursive=True), None) is not None
            else:
                is_there = os.path.exists(files.located(touch.path))
            is_second_choice = touch.is_probe and self._is_second_choice(call)
            found[touch.path] = {
                "path": touch.path,
                "found": is_there,
                "line": self.program.line(call.node),
                "is_glob": touch.is_glob,
                "is_folder": touch.is_folder or os.path.isdir(files.located(touch.path)),
                "alternative_to": first_missing if is_second_choice else "",
            }
            if not found[touch.path]["alternative_to"]:
                first_missing = "" if is_there else touch.path
            if len(found) >= LOOKED_FOR_LIMIT:
                break
        return list(found.values())

    def _was_listed(self, path: Event) -> bool:
        """Whether the grader got the path from a folder's listing, and did not name it."""
        made = self.slicer.flow.origin(path)
        return bool(made.whole and self.provenance.facts("listed", made.whole))

    def _is_second_choice(self, call: Event) -> bool:
        """Whether it is tried only because another path was missing, until one is found."""
        loops = [up for _, up in self.program.ancestors(call.node) if isinstance(up, ast.For)]
        is_later_turn = any(self.trace.latest(loop, call.time).value != 0 for loop in loops[:1])
        if is_later_turn and self._stops_when_found(call.node):
            return True
        tests = [d.event for ds in self.slicer.control.local_guards(call) for d in ds]
        return any(
            truth is False and self.provenance.facts("probed", test)
            for test in tests
            for _, truth in self.provenance.facts("condition", test)[-1:]
        )

    def _stops_when_found(self, probe: ast.AST) -> bool:
        statement = self.program.statement_of(probe)
        is_negated = isinstance(self.program.parent[probe], ast.UnaryOp)
        if not isinstance(statement, ast.If) or is_negated:
            return False
        return isinstance(statement.body[-1], (ast.Break, ast.Return))
