"""Runs a grader with every expression recorded, and reports why its short keys are short.

The grader's child process imports this package by its path, perhaps on another Python (3.9 or
later). So it uses only the standard library, and only relative imports.
"""

from __future__ import annotations

import ast
import gc
import sys
import time
from collections.abc import Callable
from typing import Any

from .causes.cause import Kind
from .gains import OVERALL, Forced, Gains
from .recording.recorder import ForcingRecorder, Recorder
from .recording.rewrite import rewrite
from .recording.syntax import Program
from .report import Report
from .sentences import flattened
from .slicing.slicer import Slicer
from .slicing.trace import Event, Trace

ANALYSIS_SECONDS = 5.0
"""Of processor time. Keys that are not reached by then are reported as unexplained."""
ANALYSIS_DEPTH = 4_000


def run(
    code: str,
    filename: str,
    namespace: dict[str, Any],
    call: Callable[[], Any],
    workspace: str,
    options: dict[str, Any],
) -> tuple[Any, dict[str, Any]]:
    """Gives what grade() returned, and the report.

    The options are `given` (the paths that the task supplies), `focus` (from an earlier report
    on the same work) and `gain_seconds` (how long forced runs may take).
    """
    program = Program(code, filename)
    compiled = compile(rewrite(program), filename, "exec", dont_inherit=True)
    module, focus = str(namespace.get("__name__", "")), options.get("focus", ())
    pristine = dict(namespace)

    def grade(recorder: Recorder) -> Any:
        namespace.clear()
        namespace.update(pristine)
        recorder.install(namespace)
        exec(compiled, namespace)
        return call()

    recorder = Recorder(program, module, focus)
    began = time.perf_counter()
    result = grade(recorder)
    seconds = time.perf_counter() - began
    if not isinstance(result, dict):
        return result, {}
    depth, collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(depth, ANALYSIS_DEPTH))
    gc.disable()  # the analysis makes many objects and frees none
    try:
        trace = Trace(program, list(recorder.log))
        report = Report(
            Slicer(trace, workspace, options.get("given", ())), _returned(trace, result)
        )
        answer = _analyse(report)
    finally:
        sys.setrecursionlimit(depth)
        if collecting:
            gc.enable()
    answer["focus"] = _unrecorded(recorder, trace) if report.short else []
    if OVERALL in report.scores and (not answer["focus"] or focus):
        result = dict(result)  # the grader may fill the same dict again

        def forced_run(forced: Forced) -> Any:
            return grade(ForcingRecorder(program, module, focus, forced))

        overall = report.scores[OVERALL].number or 0.0
        gains = Gains(report.slicer, overall, forced_run, options.get("gain_seconds", 0.0))
        gains.expect(seconds)
        _add_gains(answer, report, gains)
    return result, answer


def _returned(trace: Trace, result: dict[Any, Any]) -> Event:
    """The outermost `return` of the result."""
    for event in reversed(trace.events):
        if isinstance(event.node, ast.Return) and event.value is result:
            return event
    return Event(trace.end, trace.events[-1].node if trace.events else trace.program.tree, result)


def _analyse(report: Report) -> dict[str, Any]:
    deadline = time.process_time() + ANALYSIS_SECONDS
    keys, faults = {}, []
    for key in sorted(report.scores, key=lambda key: key == OVERALL):
        try:
            in_time = time.process_time() < deadline
            keys[key] = report.key(key) if in_time else report.unknown(key)
        except Exception as error:  # one key's odd code must not cost the others their causes
            keys[key] = report.unknown(key)
            faults.append(f"{key}: {error!r}")
    provenance, trace = report.provenance, report.trace
    names = (n for n in report.program.nodes if isinstance(n, ast.Name) and "transcript" in n.id)
    loads = (trace.latest(name, trace.end) for name in names)
    reads_reply = any(entry.get("reply") for entry in keys.values()) or any(
        load.known and provenance.facts("reply", load) and not _is_passed_on(report, load)
        for load in loads
    )
    return {
        "keys": keys,
        "looked_for": report.looked_for(),
        "reads_reply": reads_reply,
        "faults": faults,
    }


def _is_passed_on(report: Report, load: Event) -> bool:
    """Whether it is only handed to another of the grader's functions, or given another name."""
    parent = report.program.parent[load.node]
    if isinstance(parent, ast.Call):
        again = report.trace.next_time(parent, load.time)
        return again < report.trace.end and bool(report.trace.returned(report.trace.events[again]))
    return isinstance(parent, ast.Assign)


def _unrecorded(recorder: Recorder, trace: Trace) -> list[int]:
    """The moments at which a condition went a way that the log does not show."""
    moments: set[int] = set()
    for number, began in recorder.notes.items():
        site, truth = divmod(number, 2)
        if not any(
            event.truth == bool(truth) for event in trace.between(trace.program.nodes[site])
        ):
            moments.update(began)
            moments.update(range(max(began, default=0) - 10, max(began, default=0) + 10))
    return sorted(moments)


def _add_gains(answer: dict[str, Any], report: Report, gains: Gains) -> None:
    judged = any(c.kind is Kind.JUDGE for cs in report.causes.values() for c in flattened(cs))
    if judged or any(entry.get("judge") for entry in answer["keys"].values()):
        return  # each forced run would ask the judge again
    for key, causes in report.causes.items():
        if key != OVERALL:
            answer["keys"][key]["explanation"]["gain"] = gains.of(key, report.scores[key], causes)
