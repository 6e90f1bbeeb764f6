"""Starting child processes, and stopping them and all that they started, but no others.

Each child gets a random mark in its environment, which its descendants inherit even when they
detach. The process file holds the mark, the pid and the start time, so that the next start can
stop what a killed console left behind without touching an unrelated process that reused a pid.
"""

import asyncio
import contextlib
import itertools
import os
import secrets
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import Problem, full_disk_line

MARK = "OPSCONSOLE_MARK"
GRACE_S = 5.0
POLL_S = 0.02
KEPT_LINES = 20_000
# A flood of output is read with pauses, so that the screen stays responsive.
LINES_AT_A_TIME, PAUSE_S = 100, 0.01

WILL_RESTART = "Retry: it will be started again."

Command = Sequence[str | Path]


@dataclass
class ProcessGroup:
    """A process that the console started, with everything that descends from it."""

    name: str
    mark: str
    stop_signal: int = signal.SIGTERM
    pid: int = 0
    born: float = 0.0

    @property
    def environment(self) -> dict[str, str]:
        """The variables that make a process a member."""
        return {MARK: self.mark}

    def members(self) -> list[psutil.Process]:
        """The living members, oldest first."""
        found: set[psutil.Process] = set()
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                is_leader = pid == self.pid and abs(process.create_time() - self.born) < 0.005
                if is_leader or process.environ().get(MARK) == self.mark:
                    found |= {process, *process.children(recursive=True)}
        return sorted(filter(_is_alive, found), key=lambda each: (each.create_time(), each.pid))

    def stop(self) -> None:
        """Ask the members to end, and kill those that have not after a few seconds."""
        for sent in (self.stop_signal, signal.SIGKILL):
            if not (members := self.members()):
                return
            for member in members:
                with contextlib.suppress(psutil.Error):
                    member.send_signal(sent)
            deadline = time.monotonic() + GRACE_S
            while any(map(_is_alive, members)) and time.monotonic() < deadline:
                time.sleep(POLL_S)


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class Child:
    group: ProcessGroup
    process: "subprocess.Popen[bytes]"
    log: Path | None = None

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    async def wait(self) -> int:
        while self.alive:
            await asyncio.sleep(POLL_S)
        return self.process.returncode

    def tail(self, lines: int = 5) -> str:
        """The end of the log, for a message."""
        if not self.log:
            return ""
        return full_disk_line(log_tail(self.log, 50)) or log_tail(self.log, lines)

    def failure(self) -> Problem:
        """Why it is no longer running."""
        status = self.process.poll() or 0
        how = f"it was killed by signal {-status}" if status < 0 else self.tail(1).rstrip(".")
        return Problem(
            f"{self.group.name} stopped in mid-step: {how or f'it ended with status {status}'}.",
            f"{WILL_RESTART} Its log is {self.log}." if self.log else WILL_RESTART,
        )


def log_tail(log: Path, lines: int) -> str:
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8192))
        return "\n".join(file.read(8192).decode(errors="replace").strip().splitlines()[-lines:])


@dataclass(frozen=True)
class Finished:
    status: int
    output: str


class Processes:
    """Every process started for one workspace."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._groups: dict[str, ProcessGroup] = {}
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()

    def group(self, name: str, stop_signal: int = signal.SIGTERM) -> ProcessGroup:
        """A new group, for processes that a library starts with `group.environment`."""
        group = ProcessGroup(name, secrets.token_hex(12), stop_signal)
        self._groups[group.mark] = group
        self._record()
        return group

    def start(
        self,
        name: str,
        command: Command,
        *,
        log: Path | None = None,
        env: Mapping[str, str] | None = None,
        stop_signal: int = signal.SIGTERM,
        **popen: Any,
    ) -> Child:
        """Start a program that keeps running. `env` is added to this process's environment."""
        group = self.group(name, stop_signal)
        with contextlib.ExitStack() as stack:
            output: int | IO[bytes] = subprocess.DEVNULL
            if log:
                log.parent.mkdir(parents=True, exist_ok=True)
                output = stack.enter_context(log.open("wb"))
            defaults: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output}
            defaults |= {"stderr": subprocess.STDOUT, "start_new_session": True}
            try:
                process = subprocess.Popen(
                    [str(part) for part in command],
                    env={**os.environ, **(env or {}), **group.environment},
                    **(defaults | popen),
                )
            except OSError as error:
                del self._groups[group.mark]
                raise Problem(
                    f"Can't start {name} ({command[0]}): {error.strerror}.",
                    "Run `opsconsole doctor` to check the installation.",
                ) from error
        group.pid, self._children[group.mark] = process.pid, process
        with contextlib.suppress(psutil.Error):
            group.born = psutil.Process(process.pid).create_time()
        self._record()
        return Child(group, process, log)

    async def run(
        self, command: Command, *, on_line: Callable[[str], None] | None = None, **options: Any
    ) -> Finished:
        """Run a program to its end, with the options of `start`. Cancelling stops it."""
        child = self.start(Path(command[0]).name, command, stdout=subprocess.PIPE, **options)
        reader = asyncio.StreamReader()
        lines: deque[str] = deque(maxlen=KEPT_LINES)
        count = itertools.count(1)
        try:
            pipe, _ = await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), child.process.stdout
            )
            with contextlib.closing(pipe):
                while line := await _next_line(reader):
                    lines.append(line.decode(errors="replace"))
                    if on_line:
                        on_line(lines[-1].rstrip("\r\n"))
                    if next(count) % LINES_AT_A_TIME == 0:
                        await asyncio.sleep(PAUSE_S)
            return Finished(await child.wait(), "".join(lines))
        finally:
            await self.stop(child)

    async def stop(self, what: Child | ProcessGroup) -> None:
        await asyncio.to_thread(self._stop, what.group if isinstance(what, Child) else what)

    def _stop(self, group: ProcessGroup) -> None:
        group.stop()
        if child := self._children.pop(group.mark, None):
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_S)  # so that it does not stay a zombie
        self._groups.pop(group.mark, None)
        with contextlib.suppress(OSError):  # a full disk must not keep processes alive
            self._record()

    def stop_all(self) -> None:
        for group in reversed(list(self._groups.values())):
            self._stop(group)

    def stop_leftovers(self) -> list[str]:
        """Stop what an earlier console left running here, and return the names."""
        stopped = []
        for entry in reversed(load_state(self._file).get("families", [])):
            group = ProcessGroup(**entry)
            if group.members():
                group.stop()
                stopped.append(group.name)
        self._record()
        return stopped

    def _record(self) -> None:
        with self._lock:
            groups = [asdict(group) for group in list(self._groups.values())]
            save_state(self._file, {"families": groups}, private=True)


async def _next_line(reader: asyncio.StreamReader) -> bytes:
    """A line, or a piece of one that is too long to hold."""
    try:
        return await reader.readuntil()
    except asyncio.IncompleteReadError as end:
        return end.partial
    except asyncio.LimitOverrunError as long:
        return await reader.read(long.consumed)
