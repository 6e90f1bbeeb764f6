"""Running an exercise's program, each time in a new folder."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from recipes.core.system.files import decode_for_display, write_atomically
from recipes.core.system.problems import Problem
from recipes.core.system.processes import Processes, log_tail
from recipes.pyspy.own_code.breakdown import OwnCode, own_code
from recipes.pyspy.practice.templates import Case
from recipes.pyspy.profiler.sampler import Options
from recipes.pyspy.profiles.model import printable
from recipes.pyspy.teaching.background_recording import record

PROGRAM = "job.py"
PYTHON = (sys.executable, "-S", "-B", "-P")
TIMER = Path(__file__).with_name("timer.py")
TIMEOUT_S = 30
RATE = 500


class Failed(Exception):
    """The program did not run to its end."""


class TimedOut(Failed):
    pass


@dataclass(frozen=True)
class Timed:
    output: str
    seconds: float


class Runner:
    def __init__(self, case: Case, folder: Path, processes: Processes) -> None:
        self.case = case
        self._folder, self._processes = folder, processes
        # The folder's name is what makes its modules libraries in a profile.
        libraries = folder / "site-packages"
        for name, source in case.libraries.items():
            write_atomically(libraries / name, source)
        self._env = {"PYTHONPATH": str(libraries), "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}

    async def time(self, program: str, *, other_data: bool = False) -> Timed:
        folder = self._lay_out(program, self.case.other_data if other_data else self.case.data)
        output, errors, result = (folder / f".{name}" for name in ("output", "errors", "seconds"))
        with output.open("wb") as out, errors.open("wb") as err:
            command = [*PYTHON, str(TIMER), PROGRAM, str(result)]
            child = self._processes.start(
                "the exercise", command, env=self._env, cwd=folder, stdout=out, stderr=err
            )
        try:
            status = await asyncio.wait_for(child.wait(), TIMEOUT_S)
        except TimeoutError:
            raise TimedOut(f"It was stopped after {TIMEOUT_S} s.") from None
        finally:
            await self._processes.stop(child)
            (folder / self.case.data_file).unlink(missing_ok=True)
        seconds = result.read_text() if result.is_file() else ""
        if status or not seconds:
            raise Failed(_failure(status, log_tail(errors, 200)))
        return Timed(decode_for_display(output.read_bytes()), max(float(seconds), 1e-4))

    async def profile(self, program: str) -> OwnCode:
        folder = self._lay_out(program, self.case.data)
        deadline = time.monotonic() + TIMEOUT_S
        recording = await record(
            [*PYTHON, str(folder / PROGRAM)],
            Options(rate=RATE),
            lambda: time.monotonic() > deadline,
            cwd=folder,
            env=os.environ | self._env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        if not recording.profile:
            raise Problem(
                "py-spy could not sample the program, so there is no profile.",
                "It needs permission to attach, which `opsconsole profile` explains.",
            )
        return own_code(recording.profile)

    def _lay_out(self, program: str, data: str) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self._folder))
        write_atomically(folder / PROGRAM, program)
        write_atomically(folder / self.case.data_file, data)
        return folder


def _failure(status: int, errors: str) -> str:
    if status < 0:
        return f"It was ended by a signal: {signal.strsignal(-status)}."
    if not errors:
        return f"It ended early, with exit status {status}."
    lines = re.findall(rf'File "{re.escape(PROGRAM)}", line (\d+)', errors)
    message = printable(errors.splitlines()[-1][:300])
    return f"Line {lines[-1]}: {message}" if lines else message
