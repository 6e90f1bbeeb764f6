"""A program with known phases: phases.py plain|threads|processes FOLDER.

Each phase writes down its own time by the clock, so the truth holds on a busy machine too.
"""

import os
import sys
import time

MODE, FOLDER = sys.argv[1:]


def note(name, began):
    seconds = time.monotonic() - began
    file = os.open(f"{FOLDER}/truth", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(file, f"{name} {seconds}\n".encode())
    os.close(file)


def set_up():
    began = time.monotonic()
    while time.monotonic() - began < 0.6:
        table = {n: n * n for n in range(2000)}
    note("set_up", began)
    return table


def crunch():
    began = time.monotonic()
    while time.monotonic() - began < 1.3:
        sum(n * n for n in range(2000))
    note("crunch", began)


def call_library():
    began = time.monotonic()
    import difflib

    while time.monotonic() - began < 0.9:
        difflib.SequenceMatcher(None, "the quick brown fox" * 9, "a quick brown dog" * 9).ratio()
    note("call_library", began)


def nap():
    began = time.monotonic()
    time.sleep(1.1)
    note("nap", began)


TABLE = set_up()

if __name__ == "__main__":
    phases = (crunch, call_library, nap)
    if MODE == "plain":
        for phase in phases:
            phase()
    elif MODE == "threads":
        from concurrent.futures import ThreadPoolExecutor
        from threading import Barrier

        with ThreadPoolExecutor(8) as pool:
            all_started = Barrier(8)
            list(pool.map(lambda _: all_started.wait(), range(8)))
            for phase in phases:
                pool.submit(phase).result()
    else:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(4, get_context("fork")) as pool:
            for started in [pool.submit(phase) for phase in phases]:
                started.result()
    print("the program's own output")
    sys.exit(7)
