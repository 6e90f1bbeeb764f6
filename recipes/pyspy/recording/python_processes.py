"""Finding Python processes."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

import psutil

from recipes.pyspy.recording.target import without_secrets

_INTERPRETER = re.compile(r"python[\d.]*[dmtuw]*", re.I)
OUR_SCRIPTS = ("opsconsole", "supervisor.py")


@dataclass(frozen=True)
class PythonProcess:
    pid: int
    arguments: tuple[str, ...]
    image: str = ""
    """Changes when the process calls exec, even with the same arguments."""

    @property
    def command(self) -> str:
        short = [os.path.basename(self.arguments[0]), *self.arguments[1:]]
        return " ".join(without_secrets(shlex.join(short)).split())[:200]


def among(processes: Iterable[psutil.Process]) -> list[PythonProcess]:
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            if (arguments := process.cmdline()) and _is_python(process, arguments[0]):
                found.append(PythonProcess(process.pid, tuple(arguments), image(process.pid)))
    return sorted(found, key=lambda each: each.pid)


def by_pid(processes: list[psutil.Process]) -> dict[int, PythonProcess | None]:
    """None for a process that is not Python."""
    return {each.pid: None for each in processes} | {each.pid: each for each in among(processes)}


def running() -> list[tuple[PythonProcess, str]]:
    """Other programs' Python processes, busiest first, each with its user and processor time."""
    found = []
    for python in among(psutil.process_iter()):
        ours = any(os.path.basename(word) in OUR_SCRIPTS for word in python.arguments[:3])
        if not ours and python.pid != os.getpid():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(python.pid)
                found.append((sum(process.cpu_times()[:2]), python, process.username()))
    found.sort(key=lambda each: -each[0])
    return [(python, f"{user}, {busy:,.0f} s of CPU") for busy, python, user in found]


def _is_python(process: psutil.Process, called: str) -> bool:
    # A script with a #! line has its own name, and another user's program is hidden.
    with contextlib.suppress(psutil.AccessDenied):
        called = process.exe() or called
    return bool(_INTERPRETER.fullmatch(os.path.basename(called)))


def image(pid: int) -> str:
    """Where the stack starts, which Linux draws at random for each exec."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            return stat.read().rpartition(b")")[2].split()[25].decode()
    except (OSError, IndexError):
        return ""


def process_tree(pid: int) -> list[psutil.Process]:
    """A living process and its descendants."""
    with contextlib.suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return [process, *process.children(recursive=True)]
    return []
