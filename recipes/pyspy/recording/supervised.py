"""A program that the console starts, under a supervisor process."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from recipes.core.engine.run import Run
from recipes.core.system.problems import BadInput, Problem
from recipes.core.system.processes import Child, Command, log_tail
from recipes.core.system.text import printable
from recipes.pyspy.deliverables import SCRIPT
from recipes.pyspy.recording import permissions, python_processes, supervisor, target
from recipes.pyspy.recording.python_processes import PythonProcess
from recipes.pyspy.recording.target import Target

PYTHON_WITHIN_S = 60
STEADY_S = 0.3
POLL_S, QUICK_POLL_S = 0.05, 0.005
STARTED_CPU_S = 0.015
"""After this much work a new interpreter has the state that py-spy looks for."""


class EndedEarly(Problem):
    def __init__(self, cause: str, fix: str, status: int) -> None:
        super().__init__(cause, fix)
        self.status = status


class SupervisedProgram:
    started_by_us = True

    def __init__(self, run: Run, wanted: Target) -> None:
        self.target = wanted
        self.sudo = False
        self.needs_ancestor = False
        """py-spy must be an ancestor, which it can be once for each start."""
        self.log = run.workspace.private_dir / "program.log"
        self._folder = Path(wanted.folder or run.workspace.root)
        self._statuses = run.workspace.private_dir / "program.status"
        self._processes = run.processes
        self._child: Child | None = None
        self._exec_pipe: int | None = None
        self._began = 0.0
        self._held: list[psutil.Process] = []

    @property
    def alive(self) -> bool:
        if not self._child:
            return False
        if self._child.alive and not self.needs_ancestor:
            return True
        return bool(self._members())

    @property
    def supervisor_pid(self) -> int:
        return next(iter(self._read_statuses()), 0)

    @property
    def root(self) -> int:
        """The pid under which py-spy finds the Python processes."""
        if sys.platform != "linux" and (found := self.pythons()):
            return found[0].pid  # only Linux hands the supervisor a script's orphans
        return self.supervisor_pid

    @property
    def status(self) -> int:
        """The first failure among the script and what it left running."""
        return next(filter(None, self._read_statuses()[1:]), 0)

    @property
    def has_parent(self) -> bool:
        return self._exec_pipe is not None

    def processes(self) -> dict[int, PythonProcess | None]:
        return python_processes.by_pid(
            [each for each in self._members() if each.pid != self.supervisor_pid]
        )

    def pythons(self) -> list[PythonProcess]:
        return [
            each for each in python_processes.among(self._members()) if not _is_supervisor(each)
        ]

    def exit_message(self) -> str:
        if not (status := self.status):
            return "The program ended with status 0."
        how = f"failed with status {status}"
        if -status in set(signal.Signals):
            how = f"was ended by {signal.Signals(-status).name}"
        tail = target.without_secrets(printable(log_tail(self.log, 3)))
        return f"The program {how}. Its last output:\n{tail}" if tail else f"The program {how}."

    async def start(self) -> None:
        if not self._folder.is_dir():
            raise BadInput(f"{self._folder} is gone.", "Give the command again, with --command.")
        if self.target.is_script and not (self._folder / SCRIPT).is_file():
            raise BadInput(f"{self._folder} has no {SCRIPT}.", "Add it, or use --command.")
        self._statuses.unlink(missing_ok=True)
        self.needs_ancestor = await asyncio.to_thread(permissions.needs_a_parent)
        read_end, self._exec_pipe = os.pipe()
        try:
            # -I makes the supervisor ignore the program's PYTHONPATH, and its own folder.
            launcher = [sys.executable, "-I", supervisor.__file__, str(self._statuses)]
            if self.needs_ancestor:
                launcher.append("--under")
            self._child = self._processes.start(
                "the program",
                [*launcher, self.target.command],
                log=self.log,
                cwd=self._folder,
                stdin=subprocess.PIPE,
                env={supervisor.EXEC_FD_VARIABLE: str(read_end)} if self.needs_ancestor else None,
                pass_fds=[read_end] if self.needs_ancestor else [],
            )
        finally:
            os.close(read_end)
        try:
            await self._until_python_runs()
        except BaseException:
            await self.stop()
            raise

    def release(self) -> None:
        """Let a command go on, which was held at its start for py-spy to attach."""
        while self._held:
            with contextlib.suppress(psutil.Error):
                self._held.pop().resume()

    async def stop(self) -> None:
        self.release()
        child, self._child = self._child, None
        if child:
            await self._processes.stop(child)
            if child.process.stdin:
                child.process.stdin.close()
        if self._exec_pipe is not None:
            os.close(self._exec_pipe)
            self._exec_pipe = None

    async def restart(self) -> None:
        """Start again, and let it get as far as it was: a launcher may take a while to exec."""
        reached = {each.arguments for each in await asyncio.to_thread(self.pythons)}
        timeout = 2 * (time.monotonic() - self._began)
        await self.stop()
        await self.start()
        while not self._held and self.alive and time.monotonic() - self._began < timeout:
            if reached & {each.arguments for each in await asyncio.to_thread(self.pythons)}:
                return
            await asyncio.sleep(POLL_S)

    def exec_in_parent(self, command: Command, log: Path) -> tuple[Child, int]:
        """Have the waiting parent exec `command`. Returns it and a pipe to its standard input."""
        assert self._child and self._exec_pipe is not None
        pipe, self._exec_pipe = self._exec_pipe, None
        request = {"command": [str(word) for word in command], "log": str(log)}
        os.write(pipe, json.dumps(request).encode() + b"\n")
        return Child(self._child.group, self._child.process, log), pipe

    async def _until_python_runs(self) -> None:
        """Wait for the same Python for a moment, since launchers come and go.

        A command of the user's own is held as soon as it is Python, so that its start is recorded.
        """
        first_cpu: dict[PythonProcess, float] = {}
        hold = self.target.is_command
        self._began = time.monotonic()
        first_seen: dict[PythonProcess, float] = {}
        while self.alive or (self._child and self._child.alive and not self.supervisor_pid):
            now = time.monotonic()
            found = await asyncio.to_thread(self.pythons)
            first_seen = {each: first_seen.get(each, now) for each in found}
            cpu = {each: _cpu_seconds(each.pid) for each in found if hold}
            first_cpu = cpu | first_cpu
            has_started = any(cpu[each] - first_cpu[each] >= STARTED_CPU_S for each in cpu)
            if has_started or any(now - since >= STEADY_S for since in first_seen.values()):
                self._hold(list(cpu))
                return
            if now - self._began > PYTHON_WITHIN_S:
                raise Problem(
                    f"`{self.target.label}` kept no Python process running in {PYTHON_WITHIN_S} s.",
                    f"Its output is in {self.log}. If Python is embedded in it, use --pid.",
                )
            await asyncio.sleep(QUICK_POLL_S if hold else POLL_S)
        raise EndedEarly(
            f"`{self.target.label}` ended before py-spy could sample it. {self.exit_message()}",
            f"Its output is in {self.log}."
            if self.status
            else "Give it work for a few seconds, such as a larger input or a loop.",
            self.status,
        )

    def _hold(self, pythons: list[PythonProcess]) -> None:
        for each in pythons:
            with contextlib.suppress(psutil.Error):
                self._held.append(psutil.Process(each.pid))
                self._held[-1].suspend()

    def _members(self) -> list[psutil.Process]:
        if sys.platform == "linux":
            return (
                python_processes.process_tree(self.supervisor_pid)
                if self._child and self.supervisor_pid
                else []
            )
        return self._child.group.members() if self._child else []

    def _read_statuses(self) -> list[int]:
        """The supervisor's pid, and then the exit statuses."""
        try:
            return [int(line) for line in self._statuses.read_text().split("\n")[:-1]]
        except FileNotFoundError:
            return []


def _cpu_seconds(pid: int) -> float:
    with contextlib.suppress(psutil.Error):
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return 0.0


def _is_supervisor(python: PythonProcess) -> bool:
    return python.arguments[2:3] == (supervisor.__file__,)
