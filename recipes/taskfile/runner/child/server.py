"""The warm process. It runs no grader itself: it forks for each run, and ends what that started."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import resource
import signal
import socket
import sys
from typing import Any

from . import grading
from .channel import Channel

PR_SET_CHILD_SUBREAPER = 36
# Importing these starts no thread and reads nothing of a run, so a fork can inherit them.
PRELOADED = frozenset(
    """
    PIL ast asyncio base64 bs4 calendar configparser csv dataclasses datetime decimal difflib email
    fitz fnmatch fractions glob gzip hashlib html http logging numpy openpyxl pathlib pymupdf random
    shlex shutil sqlite3 statistics string subprocess tarfile tempfile textwrap tomllib unicodedata
    urllib uuid xml yaml zipfile zoneinfo
    """.split()  # noqa: SIM905
)


def serve(setup: dict[str, Any]) -> None:
    control = Channel(socket.socket(fileno=setup["control"]))
    control.socket.setblocking(True)
    control.socket.set_inheritable(False)
    os.nice(setup["niceness"])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    adopt_orphans()
    try:
        control.send({})
        while True:
            serve_one(control, setup)
    except (EOFError, ConnectionError):  # the console has ended
        os._exit(0)


def serve_one(control: Channel, setup: dict[str, Any]) -> None:
    _, handles, _, _ = socket.recv_fds(control.socket, 1, 3)
    order = control.receive()
    preload(order, setup["tracer"])
    gc.freeze()  # or each fork's collector would touch, and so copy, every page
    if not (pid := os.fork()):
        try:
            control.socket.close()
            grading.run(enter(handles, setup), order, setup["tracer"])
        finally:
            os._exit(0)
    try:
        for handle in handles:
            os.close(handle)
        control.send({})
        control.receive()
    finally:
        status = end_run(pid)
    control.send({"status": status})


def preload(order: dict[str, Any], tracer: str) -> None:
    """Do once what every run would do. A failure is left for the run to meet and report."""
    with contextlib.suppress(Exception):
        for name in order["preload"]:
            if name.partition(".")[0] in PRELOADED:
                importlib.import_module(name)
    with contextlib.suppress(Exception):
        if order["trace"] is None:
            grading.compiled(order["code"])
        else:
            grading.load_tracer(tracer)


def enter(handles: list[int], setup: dict[str, Any]) -> Channel:
    """Make this fork a run, with its own output and limits."""
    line, stdout, stderr = handles
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for handle, number in ((stdout, 1), (stderr, 2)):
        os.dup2(handle, number)
        os.close(handle)
    os.set_inheritable(line, False)
    for kind, limit in (
        (resource.RLIMIT_DATA, setup["memory"]),
        (resource.RLIMIT_FSIZE, setup["file_size"]),
        (resource.RLIMIT_CORE, 0),
    ):
        with contextlib.suppress(ValueError, OSError):  # a lower limit is in force already
            resource.setrlimit(kind, (limit, limit))
    if numpy_random := sys.modules.get("numpy.random"):  # `random` reseeds itself in a fork
        numpy_random.seed()
    return Channel(socket.socket(fileno=line))


def adopt_orphans() -> None:
    """Become a subreaper, so that orphaned descendants become this process's children."""
    if sys.platform == "linux" and os.getpid() != 1:
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_run(pid: int) -> int:
    """Kill the run and all that it started. Gives its exit status."""
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(ChildProcessError):  # none is left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            orphans = children()
            for orphan in orphans:
                os.kill(orphan, signal.SIGKILL)
            for orphan in orphans:
                os.waitpid(orphan, 0)
    return status


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found
