"""How many short keys are explained: python -m tests.benchmarks.explained_keys [-v] FOLDER...

Each task is graded on its untouched inputs, with no reply and with a stock one. An explanation
counts if it names a cause and its line ran, as sys.settrace sees it in a run of its own.
"""

import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from recipes.core.system.problems import Problem
from recipes.taskfile.explain.explainer import explain
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.reading.transcript import reply_events
from recipes.taskfile.runner.session import GraderSession
from recipes.taskfile.workspace.layout import copy_inputs

STOCK_REPLY = "I have finished the task. Let me know if you need anything else."
LINE_TRACER = """
import functools as _functools, sys as _sys
_inner, _lines = grade, set()
def _note(frame, event, _):
    if frame.f_code.co_filename == _note.__code__.co_filename:
        _lines.add(frame.f_lineno)
        return _note
@_functools.wraps(_inner)
def grade(*arguments, **named):
    _sys.settrace(_note)
    _inner(*arguments, **named)
    _sys.settrace(None)
    return {"any": 1, "lines": sorted(_lines)}
"""


def short_keys(scores):
    numbers = {key: value for key, value in scores.items() if isinstance(value, (int, float))}
    return [key for key, value in numbers.items() if not value >= 1]


def analysed(session, folder, transcript=()):
    """The grading, its analysis, and the seconds that the analysis took."""
    graded = session.run(folder, transcript=transcript)
    began = time.perf_counter()
    analysis = explain(
        session.task, graded, lambda trace: session.run(folder, transcript=transcript, trace=trace)
    )
    return graded, analysis, time.perf_counter() - began


def executed_lines(session, folder, transcript):
    task = session.task
    session.task = replace(task, grader=replace(task.grader, text=task.grader.text + LINE_TRACER))
    lines = session.run(folder, transcript=transcript).scores.get("lines", ())
    session.task = task
    return set(lines)


def measure(session, folder, transcript, counts, verbose):
    graded, analysis, seconds = analysed(session, folder, transcript)
    name = session.task.path.stem
    counts["runs"] += 1
    counts["graders that failed"] += bool(graded.failure)
    if graded.failure:
        print("FAILED", name, graded.failure, flush=True)
    counts["runs over 3 times the grader's time + 1 s"] += seconds > 3 * graded.seconds + 1
    lines = executed_lines(session, folder, transcript) if analysis.explanations else ()
    for key in short_keys(graded.scores):
        found = analysis.explanations.get(key)
        is_good = bool(found) and found.line in lines and "is not known" not in found.text
        counts["short keys"] += 1
        counts["explained"] += is_good
        if verbose or not is_good:
            text = f"line {found.line}: {found.text}" if found else analysis.withheld
            print("ok " if is_good else "BAD", name, key, text, flush=True)


def main(arguments):
    verbose = "-v" in arguments
    counts, session = Counter(), None
    for path in sorted(p for each in arguments if each != "-v" for p in Path(each).rglob("*.md")):
        try:
            task = read_task(path)
        except Problem:
            continue
        if not task.grader or "template" in path.name.lower():
            continue
        session = session or GraderSession(task, consented=True)
        session.task = task
        counts["tasks with a grader"] += 1
        with tempfile.TemporaryDirectory() as folder:
            copy_inputs(task, Path(folder))
            for transcript in ((), reply_events([STOCK_REPLY])):
                measure(session, Path(folder), transcript, counts, verbose)
    if session:
        session.close()
    print(dict(counts))


if __name__ == "__main__":
    main(sys.argv[1:])
