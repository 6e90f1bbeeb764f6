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


def keys(terminal):
    terminal.type("\x1d")
    terminal.expect("leaves the terminal")
    for name, program in (("a quiet program", "sleep 999"), ("a flood", "seq 999999999")):
        interrupts, moves = [], []
        for _ in range(ROUNDS):
            terminal.type(f"clear; sh -c 'trap \"printf %srupted Inter\" INT; {program}'\r")
            terminal.pass_time(0.6)
            for words in ("to type here", "leaves the terminal"):
                moves.append(ms_until(terminal, words, partial(terminal.type, "\x1d")))
                terminal.pass_time(0.1)
            interrupts.append(ms_until(terminal, "Interrupted", partial(terminal.type, "\x03")))
        print(f"Keys during {name} (target 50):")
        print(f"  Ctrl-C to the program's answer: {spread(interrupts)}")
        print(f"  Leaving or entering the terminal: {spread(moves)}")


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
            command = Command(SHELL="/bin/sh", PS1="ready$ ")
            with started(command, "open", file, "-w", root) as terminal:
                terminal.expect("ready$")
                total.write_text("7000")  # so that the first measured run finds all started
                terminal.expect("7000")
                saves(terminal, total, median(times))
                if sleep_s:
                    keys(terminal)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
