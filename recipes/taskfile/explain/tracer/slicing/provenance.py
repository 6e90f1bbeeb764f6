"""What a value depends on: files, the reply, a judge, a program, and conditions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from ..recording.snapshots import Caught, Opaque
from ..recording.syntax import COMPREHENSIONS, called
from .control import Control
from .files import Files
from .flow import Flow
from .trace import Event
from .writes import Write, Writer

JUDGE = re.compile(
    r"\bopenai\b|\bOpenAI\b|\banthropic\b|\bAnthropic\b|\blitellm\b|OPENROUTER_|OPENAI_|JUDGE_MODEL"
    r"|_judge_helper|chat[./]completions|llm_score_text|vlm_score_rubric"
)
RUNNERS = frozenset({"run", "call", "check_call", "check_output", "Popen", "system"})
FILLERS = frozenset({"read", "read_file", "read_string", "feed", "executescript"})
SAMPLE = 3
"""How many of a loop's first and last writes stand for all of them."""
NAME_LIMIT = 2_000
Fact = tuple[str, Any]


class Provenance:
    """Each event's facts are the bits of an integer, so that joining them is cheap."""

    def __init__(self, flow: Flow, control: Control, files: Files) -> None:
        self.flow, self.control, self.files = flow, control, files
        self.trace, self.program = flow.trace, flow.program
        self._bits: dict[Fact, int] = {}
        self._facts: dict[str, list[tuple[int, Any]]] = {}
        self._known: dict[Event, int] = {}
        self._deciders: dict[tuple[ast.AST, ...], list[ast.AST]] = {}
        self._asks_judge: dict[ast.AST, bool] = {}
        self._filling_calls: dict[str, Sequence[ast.Call]] = {}
        for call in self.program.calls:
            if name := _filled_by(call):
                self._filling_calls[name] = [*self._filling_calls.get(name, ()), call]

    def facts(self, kind: str, *events: Event) -> list[Any]:
        """Kinds: read, probed, listed, reply, judge, program, error, condition and name."""
        mask = 0
        for event in events:
            mask |= self._mask(event)
        return [detail for bit, detail in self._facts.get(kind, ()) if mask & bit]

    def paths(self, *events: Event) -> list[str]:
        """The files read, the solver's own first; failing that, those only looked for."""
        found = self.facts("read", *events) or self.facts("probed", *events)
        return sorted(found or self.facts("listed", *events), key=self.files.is_given)

    def weight(self, event: Event) -> int:
        """2 if the value comes from the solver's work, 1 if from the task's files, else 0."""
        paths = self.paths(event)
        if any(not self.files.is_given(path) for path in paths):
            return 2
        if any(self.facts(kind, event) for kind in ("reply", "judge", "program", "error")):
            return 2
        return 1 if paths else 0

    def is_answer(self, event: Event) -> bool:
        """Whether the value comes only from files that the solver does not see."""
        paths = self.facts("read", event)
        return bool(paths) and all(map(self.files.is_answer, paths)) and self.weight(event) < 2

    def is_transcript(self, event: Event) -> bool:
        """Whether this is grade()'s own argument."""
        if event.whole:
            return event.key == "transcript" and not self._mask(event.whole)
        if not isinstance(event.node, ast.Name) or "transcript" not in event.node.id:
            return False
        base, _ = self.flow.writes.history(event)
        is_parameter = base is not None and isinstance(base.writer.target, ast.arg)
        return is_parameter and isinstance(event.value, list) and not self.flow.source(event)

    def runs_program(self, event: Event) -> bool:
        if event.whole or called(event.node) not in RUNNERS:
            return False
        value = self.trace.callee(event).value
        module = (
            value.__name__ if isinstance(value, type(ast)) else getattr(value, "__module__", "")
        )
        return module in ("subprocess", "os")

    def asks_judge(self, node: ast.AST) -> bool:
        if node not in self._asks_judge:
            if isinstance(node, ast.Call):
                words = [ast.unparse(node.func)]
                words += [ast.unparse(a) for a in node.args[:1] if isinstance(a, ast.JoinedStr)]
                if called(node) in ("get", "getenv", "post", "Request"):
                    words += map(ast.unparse, node.args[:1])
            else:
                words = [ast.unparse(node)]
            self._asks_judge[node] = any(JUDGE.search(each[:200]) for each in words)
        return self._asks_judge[node]

    def failed_operands(self, caught: Event) -> list[Event]:
        """The operands of the expression that raised."""
        time = caught.time - 1
        while time > 0 and isinstance(self.trace.events[time].node, ast.FunctionDef):
            time -= 1
        last = self.trace.events[max(time, 0)]
        if not isinstance(last.node, ast.expr):
            return []
        parent = self.program.parent[last.node]
        while isinstance(parent, (ast.keyword, ast.Starred)):
            parent = self.program.parent[parent]
        moment = Event(last.time + 1, parent, None)
        if isinstance(parent, ast.Call):
            return [each for each in self.trace.inputs(moment) if each.time <= last.time]
        if isinstance(parent, ast.Subscript) and last.node is parent.slice:
            return [self.trace.operand(moment, parent.value), last]
        if isinstance(parent, (ast.BinOp, ast.Compare)) and last.node is not parent.left:
            return [self.trace.operand(moment, parent.left), last]
        return [last]

    def _bit(self, kind: str, detail: Any = True) -> int:
        if (kind, detail) not in self._bits:
            self._bits[kind, detail] = bit = 1 << len(self._bits)
            self._facts.setdefault(kind, []).append((bit, detail))
        return self._bits[kind, detail]

    def _mask(self, root: Event) -> int:
        """A depth-first walk with its own stack, since accumulators make long chains."""
        if root in self._known:
            return self._known[root]
        stack: list[tuple[Event, list[Event] | None]] = [(root, None)]
        while stack:
            event, inputs = stack.pop()
            if inputs is not None:
                for each in inputs:
                    self._known[event] |= self._known[each]
            elif event not in self._known:
                self._known[event] = 0
                if event.known:
                    self._known[event], inputs = self._own(event)
                    stack.append((event, inputs))
                    stack += [(each, None) for each in inputs if each not in self._known]
        return self._known[root]

    def _own(self, event: Event) -> tuple[int, list[Event]]:
        """The facts that arise at this event, and the events that it depends on."""
        node = event.node
        if isinstance(node, ast.Constant) and not event.whole:
            return 0, []
        if isinstance(event.value, PurePath):
            return 0, []
        if isinstance(event.value, Caught):
            return self._caught(event), self.failed_operands(event)
        if touch := self.files.touch(event):
            kind = "probed" if touch.is_probe else "listed" if touch.is_listing else "read"
            return self._bit(kind, touch.path) | self._condition(event), []
        if self.is_transcript(event):
            return self._bit("reply"), []
        if path := self.files.module_file(event.value):
            return self._bit("read", path), []
        mask = self._condition(event)
        if event.whole:
            is_field = isinstance(event.key, str) and isinstance(event.whole.value, dict)
            if is_field and not self.flow.source(event) and len(self._bits) < NAME_LIMIT:
                mask |= self._bit("name", event.key)
        elif self.runs_program(event):
            return self._bit("program", event), []
        elif isinstance(node, ast.Call) and self.asks_judge(node):
            mask |= self._bit("judge")
        return mask, self._inputs(event)

    def _caught(self, event: Event) -> int:
        caught = event.value
        mask = self._bit("error")
        if JUDGE.search(caught.message) or JUDGE.search(self.program.lines[caught.raised_at - 1]):
            mask |= self._bit("judge")
        if isinstance(caught.path, (str, PurePath)):
            mask |= self._bit("probed", self.files.relative(str(caught.path)))
        return mask

    def _condition(self, event: Event) -> int:
        is_test = event.tested is not None or isinstance(event.node, ast.Compare)
        if event.whole or not is_test or isinstance(event.node, (ast.BoolOp, ast.UnaryOp)):
            return 0
        return self._bit("condition", (event.node, bool(event.truth)))

    def _inputs(self, event: Event) -> list[Event]:
        node, trace, writes = event.node, self.trace, self.flow.writes
        source = self.flow.source(event)
        found = [source] if source else []
        if event.whole:
            base, updates = self.flow.entries.key_history(event)
            writers = [each.writer for each in (base, *updates[:1]) if each]
            found += self._written(_sampled([base, *updates] if base and updates else updates))
            found += self._deciding(writers, event.time)
            return found if source or updates else [*found, event.whole]
        if isinstance(node, ast.Name):
            found += self._fillers(event)
            writers = writes.of_variable(node)
            if len(writers) > 1:
                base, updates = writes.history(event)
                found += self._written(_sampled([base, *updates] if base and updates else updates))
                found += self._deciding(writers, event.time)
        elif isinstance(node, (ast.Return, ast.FunctionDef)):
            returns = self.control.returns(self.program.function_of(node))
            if isinstance(node, ast.FunctionDef):
                returns = self.control.returns(node)
            if len(returns) > 1 or isinstance(node, ast.FunctionDef):
                found += self._deciding([Writer(each, each) for each in returns], event.time)
        elif isinstance(node, ast.IfExp):
            found.append(trace.operand(event, node.test))
        elif isinstance(node, ast.BoolOp):
            found += trace.evaluated(event, node.values)
        elif isinstance(node, COMPREHENSIONS):
            found += self._comprehension(event)
        elif isinstance(node, ast.Call) and not source:
            found += [*trace.inputs(event), trace.callee(event)]
            if called(node) in ("map", "filter", "reduce"):
                found += _sampled(self.flow.sequences.callback_results(event, trace.end))
            elif getattr(event.value, "kind", "") == "generator":
                found += _sampled(self.flow.sequences.members(event, trace.end))
        elif isinstance(node, ast.expr) and not source and not isinstance(node, ast.Lambda):
            found += [trace.operand(event, child) for child in _operand_nodes(node)]
        if isinstance(event.value, (list, set, dict)) and isinstance(node, ast.Name):
            found += self._written(_sampled(writes.to_object(event.value, event.time)))
            found += self._deciding(writes.writers_of(event.value)[:20], event.time)
        return found

    def _fillers(self, load: Event) -> list[Event]:
        """Calls that put something into a library's object, or into the namespace of exec()."""
        if not isinstance(load.value, (Opaque, dict)):
            return []
        calls = self._filling_calls.get(load.node.id, ())
        if isinstance(load.value, dict):
            calls = [call for call in calls if called(call) == "exec"]
        return [event for call in calls if (event := self.trace.latest(call, load.time)).known]

    def _comprehension(self, event: Event) -> list[Event]:
        node = event.node
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        parts += [part for clause in node.generators for part in (clause.iter, *clause.ifs)]
        start, end = self.flow.sequences.span(event, self.trace.end)
        return [e for part in parts for e in _sampled(self.trace.between(part, start - 1, end))]

    def _written(self, writes: Iterable[Write]) -> list[Event]:
        return [value for write in writes if (value := self.flow.written(write))]

    def _deciding(self, writers: list[Writer], time: int) -> list[Event]:
        """The last decision of each branch and loop that chooses among these statements."""
        nodes = tuple(writer.node for writer in writers)
        if nodes not in self._deciders:
            self._deciders[nodes] = self.control.deciders(nodes)
        found = (self.trace.latest(node, time) for node in self._deciders[nodes])
        return [event for event in found if event.known]


def _filled_by(call: ast.Call) -> str:
    """The variable in `parser.read(path)` or `exec(code, namespace)`."""
    if called(call) == "exec" and len(call.args) > 1:
        return getattr(call.args[-1], "id", "")
    if called(call) in FILLERS and call.args:
        return getattr(getattr(call.func, "value", None), "id", "")
    return ""


def _operand_nodes(node: ast.AST) -> list[ast.expr]:
    found = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.Starred, ast.FormattedValue, ast.Slice)):
            found += _operand_nodes(child)
        elif isinstance(child, ast.expr) and not isinstance(child, ast.Constant):
            found.append(child)
    return found


def _sampled(items: list[Any]) -> list[Any]:
    return items if len(items) <= 4 * SAMPLE else items[:SAMPLE] + items[-SAMPLE:]
