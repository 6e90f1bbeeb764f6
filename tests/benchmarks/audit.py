"""The audit of a benchmark, beside grading each of its tasks once in a fresh Python.

    python -m tests.benchmarks.audit [--python PATH] [--tasks N] [--keep FILE] [BENCHMARK_FOLDER]

It compares the time, by the clock and in processor seconds, and the tasks that have free_points.
The fresh runs are those of task_scores.py, one after another. With no folder it makes 100 tasks
from the test graders; a tenth of them sleep and a tenth start a program.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from recipes.taskfile.reading.discovery import find_task_files
from tests.benchmarks import task_scores
from tests.benchmarks.scratch import scratch
from tests.support.taskfile.audit.flawed import FLAWED
from tests.support.taskfile.audit.sound import SOUND

SLOW = {3: "time.sleep(0.3)\n", 7: 'subprocess.run([sys.executable, "-c", "pass"])\n'}
PR_SET_CHILD_SUBREAPER = 36


def make_benchmark(folder, count):
    cases = [case for case in (*SOUND, *FLAWED) if "unstable" not in case.flaw]
    for number, case in enumerate(islice(cycle(cases), count)):
        body = SLOW.get(number % 10, "") + case.body
        replace(case, name=f"task_{number}", body=body).write(folder / "tasks")
    return folder


def clocks():
    """Orphans are adopted, so that the processor time of every sandboxed process is counted."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass
    times = os.times()
    return time.monotonic(), times.children_user + times.children_system


def grade_each(python, benchmark, files, place):
    """The files whose untouched inputs score above 0, and the seconds that the runs took."""
    free, spent = set(), [0.0, 0.0]
    for number, file in enumerate(files):
        fields, sections = task_scores.parse(file)
        if not task_scores.grader_code(sections):
            continue
        task_scores.lay_out_independently(
            benchmark, fields, sections, folder := place / str(number)
        )
        before = clocks()
        score = task_scores.run_independently(python, sections, folder, [])
        spent = [
            total + now - then for total, now, then in zip(spent, clocks(), before, strict=True)
        ]
        if isinstance(score, str) and "Env" in sections:
            score = task_scores.run_independently(python, sections, folder, [], "none")
        if not isinstance(score, str) and score > 0:
            free.add(file.name)
    return free, spent


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--python", type=Path, default=Path(sys.executable))
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="where to write the audit's JSON")
    parser.add_argument("benchmark", type=Path, nargs="?")
    arguments = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with scratch() as top:
        del os.environ["PYTHONPYCACHEPREFIX"]
        benchmark = (arguments.benchmark or make_benchmark(top / "made", arguments.tasks)).resolve()
        files = find_task_files(benchmark)
        free, fresh = grade_each(arguments.python.absolute(), benchmark, files, top)
        before = clocks()
        command = [sys.executable, "-m", "console", "audit", benchmark, "--yes", "--json"]
        printed = subprocess.run(command, capture_output=True).stdout
        audit = [now - then for now, then in zip(clocks(), before, strict=True)]
    if arguments.keep:
        arguments.keep.write_bytes(printed)
    tasks = json.loads(printed)["tasks"]
    kinds = {Path(task["file"]).name: {each["kind"] for each in task["findings"]} for task in tasks}
    found = {name for name in kinds if "free_points" in kinds[name]}
    print(f"{len(files)} tasks; free_points in {len(found)}, independently in {len(free)}")
    print(f"different: {sorted(found ^ free)}")
    print(dict(Counter(each["kind"] for task in tasks for each in task["findings"])))
    print(dict(Counter(task["status"] for task in tasks)))
    for name, ours, theirs in zip(("clock", "processor"), audit, fresh, strict=True):
        print(f"{name}: audit {ours:.1f} s, fresh runs {theirs:.1f} s, ratio {ours / theirs:.1f}")
    return int(found != free or any(a > 10 * b for a, b in zip(audit, fresh, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
