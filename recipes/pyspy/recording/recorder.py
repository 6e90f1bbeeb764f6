"""One uninterrupted segment of a py-spy recording."""

import asyncio
import contextlib
import os
import re
import shlex
import signal
import time
from typing import Literal

import msgspec

from recipes.core.engine.run import Run
from recipes.core.system.files import read_bytes
from recipes.core.system.problems import Problem
from recipes.core.system.processes import POLL_S, Child
from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.profiles.joining import without_launchers
from recipes.pyspy.profiles.reader import SIZE_LIMIT
from recipes.pyspy.recording.program import Program
from recipes.pyspy.recording.supervised import SupervisedProgram

RATE = 500
FLAGS = ("idle", "gil")
ATTACH_S = 30
WRITE_S = 20
CHECK_EVERY_S = 0.25
# py-spy writes its file on SIGINT. Sending that when standard input closes works across sudo, and
# when the console is killed.
UNTIL_INPUT_CLOSES = 'exec 3<&0; (read -r _ <&3; kill -INT $$) 2>/dev/null & exec "$@" 3<&-'

EndReason = Literal["time", "ended", "replaced"]


def options(run: Run) -> list[str]:
    # Pausing a program wakes its waiting threads, and on a busy machine they are then still awake
    # at the next sample. So even a program that the console started is not paused.
    chosen = ["--format", "speedscope", "--rate", str(RATE), "--subprocesses", "--full-filenames"]
    return [*chosen, "--nonblocking", *(f"--{flag}" for flag in FLAGS if run.options.get(flag))]


class Segment:
    def __init__(self, run: Run, program: Program) -> None:
        self._run = run
        self._program = program
        self._file = run.workspace.private_dir / f"segment-{os.urandom(4).hex()}.json"
        self._log = run.workspace.private_dir / "py-spy.log"
        self._child: Child | None = None
        self._input: int | None = None
        self._began: float | None = None
        self.seconds = 0.0
        record = ["record", *options(run), "--pid", str(program.root)]
        self._command = [str(PY_SPY.require()), *record, "--output", str(self._file)]
        self.shown = shlex.join(
            ["sudo", "py-spy", *record] if program.sudo else ["py-spy", *record]
        )

    async def record(self, seconds: float, before: float) -> EndReason:
        """Sample for `seconds`, or until the program ends or calls exec. Then call `collect`."""
        program = self._program
        seen = await asyncio.to_thread(program.processes)
        try:
            child = self._start()
            await self._until_attached(child)
        finally:
            program.release()
        self._began = time.monotonic()
        while (passed := time.monotonic() - self._began) < seconds:
            if not program.alive:
                return "ended"
            if not child.alive:
                return "replaced"
            # py-spy looks at each pid once, so it misses one that calls exec.
            earlier, seen = seen, await asyncio.to_thread(program.processes)
            changed = [earlier[pid] != now for pid, now in seen.items() if now and pid in earlier]
            # Where attaching again means starting again, one new worker among others can wait.
            if any(changed) and (all(changed) or not program.needs_ancestor):
                return "replaced"
            self._run.status("Recording", before + passed, before + seconds)
            await asyncio.sleep(min(CHECK_EVERY_S, seconds - passed))
        return "time"

    async def collect(self) -> bytes | None:
        """Stop py-spy, and return what it recorded."""
        if self._began:
            self.seconds = time.monotonic() - self._began
        if not self._child or self._input is None:
            return None
        os.close(self._input)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._child.wait(), WRITE_S)
        if not self._parent_program:
            await self._run.processes.stop(self._child)
        if not self._began:
            return None
        if not self._file.exists():
            # SIGINT ends py-spy without a file only if it comes before the first sample.
            if self._program.alive and self._child.process.poll() != -signal.SIGINT:
                raise self._failure("crashed or was killed before it wrote its samples")
            return None
        try:
            data = read_bytes(self._file, SIZE_LIMIT)
        finally:
            self._file.unlink()
        try:
            return await asyncio.to_thread(without_launchers, data, self._program.supervisor_pid)
        except msgspec.DecodeError as error:
            raise self._failure("left a damaged file") from error

    @property
    def _parent_program(self) -> SupervisedProgram | None:
        program = self._program
        return (
            program if isinstance(program, SupervisedProgram) and program.needs_ancestor else None
        )

    def _start(self) -> Child:
        for stale in self._file.parent.glob("segment-*.json"):
            stale.unlink()
        self._log.unlink(missing_ok=True)
        command = ["sh", "-c", UNTIL_INPUT_CLOSES, "sh", *self._command]
        if parent := self._parent_program:
            self._child, self._input = parent.exec_in_parent(command, self._log)
            return self._child
        sudo = self._program.sudo
        read_end, self._input = os.pipe()
        try:
            self._child = self._run.processes.start(
                "py-spy",
                ["sudo", "-n", *command] if sudo else command,
                log=self._log,
                stdin=read_end,
                # sudo remembers a password only within the terminal's session.
                start_new_session=not sudo,
                process_group=0 if sudo else None,
            )
        finally:
            os.close(read_end)
        return self._child

    async def _until_attached(self, child: Child) -> None:
        self._run.status("Attaching")
        deadline = time.monotonic() + ATTACH_S
        while "Sampling process" not in child.tail(50):
            if not self._program.alive:
                return
            if not child.alive and "Sampling process" not in child.tail(50):
                raise self._failure("could not attach")
            if time.monotonic() > deadline:
                raise self._failure(f"did not attach within {ATTACH_S} s")
            await asyncio.sleep(POLL_S)

    def _failure(self, what: str) -> Problem:
        output = self._child.tail(60) if self._child else ""
        found = re.search(r"^(?:Error: |sudo: |Permission Denied).*", output, re.M)
        reason = found[0].removeprefix("Error: ") if found else "it gave no reason"
        return Problem(
            f"py-spy {what}: {reason}.",
            f"It needs a CPython process, of a version that it knows. Its log is {self._log}.",
        )
