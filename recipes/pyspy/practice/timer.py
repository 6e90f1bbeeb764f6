"""Runs a program and writes its seconds to a file: `python timer.py PROGRAM RESULT`.

Python's start is not counted, nor is the time for which other work on the machine kept the program
off a processor. This file is run by its path, and imports only the standard library.
"""

import atexit
import contextlib
import json  # noqa: F401 (every exercise imports it, and that is not its work)
import resource
import sys
import threading
import time
import types

LIMITS = {resource.RLIMIT_FSIZE: 16 * 2**20, resource.RLIMIT_DATA: 4 * 2**30}


def queued_seconds() -> float:
    """How long this thread has been ready to run with no processor free. Only Linux says."""
    try:
        with open("/proc/thread-self/schedstat", "rb") as file:
            return int(file.read().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0.0


def watch_threads(queued: list[float]) -> None:
    """Have each thread add its queued seconds to the list as it ends."""
    run = threading.Thread.run

    def run_and_report(thread: threading.Thread) -> None:
        try:
            run(thread)
        finally:
            queued.append(queued_seconds())

    threading.Thread.run = run_and_report  # type: ignore[method-assign,assignment]


def main(program: str, result: str) -> None:
    for kind, limit in LIMITS.items():
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))
    with open(program, "rb") as file:
        code = compile(file.read(), program, "exec")
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__, sys.argv = program, [program]
    of_threads = [0.0]
    watch_threads(of_threads)
    queued, processor, clock = queued_seconds(), time.process_time(), time.perf_counter()

    @atexit.register
    def report() -> None:
        # Threads queue at the same time, so only the longest of their waits is taken off.
        lost = queued_seconds() - queued + max(of_threads)
        elapsed = time.perf_counter() - clock
        seconds = max(elapsed - lost, min(elapsed, time.process_time() - processor))
        with open(result, "w") as file:
            file.write(repr(seconds))

    exec(code, vars(module))


if __name__ == "__main__":
    main(*sys.argv[1:])
