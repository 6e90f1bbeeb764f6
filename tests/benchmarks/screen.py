"""How soon the console draws, on a real terminal: python -m tests.benchmarks.screen"""

import contextlib
import shutil
import sys
import time
from statistics import median, quantiles

import psutil

from recipes.postgres import deliverables as task
from tests.benchmarks.scratch import finished_run, forget, scratch
from tests.support.postgres.transit_workspace import TRANSIT
from tests.support.running import Command
from tests.support.terminal import Terminal

BARE = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("Hello")

Bare().run()
"""
SIZE = (160, 45)
FLOOD = "\\! echo working; while :; do seq 1000; done"
QUERY = "\\echo working\nSELECT count(*) FROM (SELECT generate_series(1, 1e12::bigint)) AS n;"


@contextlib.contextmanager
def started(command, *arguments):
    terminal = Terminal(command, *arguments, size=SIZE)
    try:
        yield terminal
    finally:
        terminal.process.terminate()
        while terminal.process.poll() is None:
            terminal.drain()


def console(root):
    return started(Command(), "open", "postgres", "-w", root)


def ms_until(terminal, words, act=lambda: None):
    start = time.perf_counter()
    act()
    terminal.expect(words)
    return (time.perf_counter() - start) * 1000


def first_frame(root):
    def once(opening, words):
        start = time.perf_counter()
        with opening as terminal:
            terminal.expect(words)
            return (time.perf_counter() - start) * 1000

    rounds = [
        (once(started(Command(sys.executable), "-c", BARE), "Hello"), once(console(root), " of 10"))
        for _ in range(16)
    ]
    bare, ours = map(median, zip(*rounds[1:], strict=True))
    print(f"First frame: {ours:.0f} ms, {ours / bare:.2f}x a bare app's {bare:.0f} (target 1.3)")


def save_and_idle(root):
    table = root / "results" / task.OPTIMIZED.times
    sound, slow = table.read_text(), (root / "results" / task.BASELINE.times).read_text()
    with console(root) as terminal:
        terminal.expect("Score 0.60")
        terminal.pass_time(5)
        times = []
        for text, words in [(slow, "Score 0.45"), (sound, "Score 0.60")] * 15:
            times.append(ms_until(terminal, words, lambda text=text: table.write_text(text)))
            terminal.pass_time(0.5)
        print(f"A saved file to the checklist: {spread(times)} (target 150)")
        table.unlink()  # so that the clock runs
        terminal.pass_time(2)
        process = psutil.Process(terminal.process.pid)
        process.cpu_percent()
        terminal.pass_time(20)
        print(f"Idle: {process.cpu_percent():.1f}% of a core (target 2)")
        table.write_text(sound)


def keys(terminal, step):
    """Up and down the steps for a few seconds, at a quick typist's pace."""
    times = []
    for key, number in [("\x1b[A", step - 1), ("\x1b[B", step)] * 25:
        words = f"Step {number} of 10"
        times.append(ms_until(terminal, words, lambda key=key: terminal.type(key)))
        terminal.pass_time(0.1)
    return times


def keys_under_load(folder, root):
    forget()
    (root / "results" / task.REPORT).unlink()
    with console(root) as terminal:
        terminal.expect("Step 10 of 10")
        print(f"A key to its frame, during OCR: {spread(keys(terminal, 10))} (target 50)")
    for name, script in (("a query", QUERY), ("a log flood", FLOOD)):
        busy = shutil.copytree(TRANSIT, folder / name)
        (busy / task.SCHEMA_FILE).write_text(script)
        with console(busy) as terminal:
            for words, key in (("runs this step", "\r"), ("Step 2 of 10", "\r"), ("Running", "")):
                terminal.expect(words)
                terminal.type(key)
            terminal.pass_time(2)
            print(f"A key to its frame, during {name}: {spread(keys(terminal, 2))} (target 50)")


def spread(times):
    return f"{median(times):.0f} ms, {quantiles(times, n=20)[-1]:.0f} ms at the 95th percentile"


def main():
    with scratch() as folder:
        root = finished_run(folder / "work")
        first_frame(root)
        save_and_idle(root)
        keys_under_load(folder, root)


if __name__ == "__main__":
    main()
