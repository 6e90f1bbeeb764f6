"""How soon the console follows work on a task file: python -m tests.benchmarks.task_screen"""

import os
import time
from functools import partial
from statistics import median

from recipes.taskfile.grading.attempt import Attempt
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from recipes.taskfile.workspace.files import task_workspace
from tests.benchmarks.scratch import scratch
from tests.benchmarks.screen import ms_until, spread, started
from tests.support.running import Command
from tests.support.taskfile.task_files import task_file

GRADER = """
def grade(workspace_path):
    import time
    from pathlib import Path
    time.sleep(%s)
    total = int(Path(workspace_path, "total.txt").read_text())
    return {"even": float(total %% 2 == 0), "right": float(total == 42), "there": 1.0}
"""
ROUNDS = 10


def saves(terminal, total, own_ms):
    scores, explanations = [], []
    for number in range(7001, 7001 + ROUNDS):
        score = "Score 0.33" if number % 2 else "Score 0.67"
        scores.append(ms_until(terminal, score, partial(total.write_text, str(number))))
        explanations.append(ms_until(terminal, str(number)))
        terminal.pass_time(0.2)
    beyond = [each - own_ms for each in scores]
    print(f"  A save to the score, beyond that: {spread(beyond)} (target 300)")
    ratio = median(explanations) / own_ms
    print(f"  The score to its explanation: {spread(explanations)}, {ratio:.1f}x (target 3)")


def keys_in_a_flood(terminal):
    terminal.type("\x1d")
    terminal.expect("leaves the terminal")
    terminal.type("seq 999999999\r")
    terminal.expect("seq")
    terminal.pass_time(1)
    times = []
    for words in ["to type here", "leaves the terminal"] * 15:
        times.append(ms_until(terminal, words, partial(terminal.type, "\x1d")))
        terminal.pass_time(0.1)
    print(f"Leaving or entering the terminal, during a flood: {spread(times)} (target 50)")


def main():
    with scratch() as folder:
        for sleep_s in (0, 0.2):
            file = task_file(folder / str(sleep_s), GRADER % sleep_s)
            (root := file.with_name("work")).mkdir()
            (total := root / "total.txt").write_text("0")
            consent.give(task := read_task(file))
            attempt, times = Attempt(task, task_workspace(root)), []
            for _ in range(5):
                start = time.perf_counter()
                attempt.grade()
                times.append((time.perf_counter() - start) * 1000)
            print(f"A grader that takes {median(times):.0f} ms in its sandbox:")
            with started(Command(SHELL="/bin/sh"), "open", file, "-w", root) as terminal:
                terminal.expect("Fixing this")
                saves(terminal, total, median(times))
                if sleep_s:
                    keys_in_a_flood(terminal)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
