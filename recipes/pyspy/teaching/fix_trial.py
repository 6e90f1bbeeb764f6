"""Recording a program with and without a fix, over the same work.

A program that ends soon is run to its end. A longer one is stopped at a line of its output, and
the fixed one at the same line.
"""

import asyncio
import os
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from recipes.core.system.files import MB, decode_for_display
from recipes.core.system.problems import Problem
from recipes.core.system.processes import log_tail
from recipes.core.system.text import counted
from recipes.pyspy.own_code.breakdown import OwnCode, own_code
from recipes.pyspy.own_code.comparison import compare_own
from recipes.pyspy.profiler.sampler import Options
from recipes.pyspy.profiles.comparison import Difference, difference
from recipes.pyspy.profiles.model import Clock, printable
from recipes.pyspy.teaching import outputs
from recipes.pyspy.teaching.background_recording import record
from recipes.pyspy.teaching.hotspot import hottest
from recipes.pyspy.teaching.program_copy import BY_HAND, ProgramCopy
from recipes.pyspy.teaching.record import FixResult

ENOUGH_S = 10
"""After this long, the original is stopped at the next line that it prints."""
MAX_S = 300
MAX_OUTPUT = 16 * MB
TIME_LIMIT_FACTOR = 3
"""A fixed program is given this many times the original's time, and `ENOUGH_S` more."""
BUSY_MARGIN = 0.3
"""With more work than processors, two runs of one program differ by about this share."""
UNSTABLE = "If the program prints times or random values, that is not your change's doing."

Status = Callable[[float], None]


@dataclass(frozen=True)
class Measured:
    clock: Clock
    own: OwnCode | None
    output: str
    errors: str
    written: Mapping[str, str]
    stopped_at_line: int | None
    timed_out: bool
    machine_busy: bool


class _Watch:
    """Decides, from the output so far, when a run has done enough."""

    def __init__(self, output: BinaryIO, original: Measured | None, status: Status) -> None:
        self.stopped_at_line: int | None = None
        self.timed_out = False
        self._output, self._original, self._status = output, original, status
        self._lines = self._reported = 0
        self._began = time.monotonic()
        self._limit_s = TIME_LIMIT_FACTOR * original.clock.seconds + ENOUGH_S if original else MAX_S

    def should_stop(self) -> bool:
        seconds = time.monotonic() - self._began
        if int(seconds) > self._reported:
            self._reported = int(seconds)
            self._status(seconds)
        new_lines = self._output.read(MAX_OUTPUT).count(b"\n")
        self._lines += new_lines
        size = self._output.tell()
        if not self._original:
            if new_lines and (seconds > ENOUGH_S or size > MAX_OUTPUT):
                self.stopped_at_line = self._lines
        elif (wanted := self._original.stopped_at_line) and self._lines >= wanted:
            self.stopped_at_line = wanted
        if not self.stopped_at_line:
            self.timed_out = seconds > self._limit_s or size > 3 * MAX_OUTPUT
        return bool(self.stopped_at_line or self.timed_out)


@dataclass(frozen=True)
class FixTrial:
    copy: ProgramCopy
    scratch: Path
    original: Measured
    before: OwnCode

    @classmethod
    async def prepare(cls, copy: ProgramCopy, scratch: Path, status: Status) -> "FixTrial":
        """Record the original."""
        place = scratch.resolve() / "original"
        run = await _measure(copy, place, None, None, status)
        if run.timed_out:
            raise Problem(
                f"The program neither ended nor printed a further line within {MAX_S} s, so there "
                "is no piece of work to compare.",
                "Give it less work with --command, or have it print its progress.",
            )
        if not run.own or str(place / copy.file) not in map(os.path.realpath, run.own.files):
            seen = " ".join([*run.clock.warnings, run.errors]).strip()
            cause = f"In a copy of its folder, the command was not seen to run {copy.file}. {seen}"
            raise Problem(cause.strip(), BY_HAND)
        return cls(copy, scratch.resolve(), run, run.own)

    @property
    def work(self) -> str:
        line, seconds = self.original.stopped_at_line, self.original.clock.seconds
        end = f"print {counted(line, 'line')}" if line else "end"
        return f"The original takes {seconds:.2f} s to {end}."

    async def check(self, source: str, status: Status) -> tuple[FixResult, OwnCode | None]:
        """The verdict, and the fixed program's profile if it did the same work."""
        run = await _measure(self.copy, self.scratch / "fixed", source, self.original, status)
        if run.timed_out:
            stopped = f"Stopped after {run.clock.seconds:.0f} s, with its work unfinished."
            return FixResult(False, stopped, (self.work,)), None
        if not run.stopped_at_line and run.clock.exit_status != self._original_status:
            failed = f"It ended with status {run.clock.exit_status}."
            return FixResult(False, failed, tuple(run.errors.splitlines())), None
        if differs := self._difference(run):
            return FixResult(False, "The output has changed.", (differs, UNSTABLE)), None

        total = difference(self.original.clock.seconds, run.clock.seconds, 0)
        is_busy = self.original.machine_busy or run.machine_busy
        if is_busy:
            total = replace(total, margin=BUSY_MARGIN * max(total.before, total.after))
        gained = total.change < 0 and not total.is_noise
        has_output = bool(run.output or run.written)
        verdict = "No change beyond noise" if total.is_noise else "Slower"
        if gained:
            verdict = f"{total.before / max(total.after, 0.001):.2f}× faster"
        same = ", with the same output" if has_output else ""
        details = (
            [] if has_output else ["It prints and writes nothing, so its result is unchecked."]
        )
        if is_busy and total.is_noise:
            details.append(f"The machine is busy, so a change under {BUSY_MARGIN:.0%} is noise.")
        elif run.own:
            details += self._functions(run.own, total)
        if not run.own:
            details.append("No sample fell in its own code, so there is no profile to compare.")
        result = FixResult(gained, f"{verdict}{same}: {_arrow(total)}.", tuple(details))
        return result, run.own

    @property
    def _original_status(self) -> int | None:
        return 0 if self.original.stopped_at_line else self.original.clock.exit_status

    def _difference(self, run: Measured) -> str | None:
        was, now = self.original.written, run.written
        changed = sorted(name for name in {*was, *now} if was.get(name) != now.get(name))
        in_files = f"It writes {printable(changed[0])} differently." if changed else None
        return outputs.difference(self.original.output, run.output) or in_files

    def _functions(self, after: OwnCode, total: Difference) -> list[str]:
        name = self.copy.hotspot.function.name
        changes = compare_own(self.before, after)
        lines = []
        for change in [each for each in changes if each.function.name == name][:1]:
            moved = change.difference
            noise = ", which is noise" if moved.is_noise else ""
            lines.append(f"{change.function.label}: {_arrow(moved)}{noise}.")
            rest = difference(total.before - moved.before, total.after - moved.after, 0)
            if not rest.is_noise and min(rest.before, rest.after) > total.margin:
                lines.append(
                    f"All else: {_arrow(rest)}. If you left that alone, the machine's load has "
                    "changed, and so the total misleads."
                )
        if hotspot := hottest(after):
            lines.append(f"Now {hotspot.where}")
        return lines


def _arrow(moved: Difference) -> str:
    return f"{moved.before:.2f} s → {moved.after:.2f} s"


async def _measure(
    copy: ProgramCopy, place: Path, source: str | None, original: Measured | None, status: Status
) -> Measured:
    await asyncio.to_thread(shutil.rmtree, place, ignore_errors=True)
    command = await asyncio.to_thread(copy.lay_out, place, source)
    output, errors = place.with_suffix(".out"), place.with_suffix(".err")
    with output.open("wb") as out, errors.open("wb") as err, output.open("rb") as reading:
        watch = _Watch(reading, original, status)
        recording = await record(
            ["bash", "-c", command],
            Options(),
            watch.should_stop,
            cwd=place,
            env={"PYTHONHASHSEED": "0", **os.environ, "PYTHONUNBUFFERED": "1", "PWD": str(place)},
            stdout=out,
            stderr=err,
        )
        reading.seek(0)
        printed = reading.read(3 * MAX_OUTPUT)
    # It may have ended by itself just after the line at which the original was stopped.
    wanted = original.stopped_at_line if original else watch.stopped_at_line
    line = wanted if wanted and printed.count(b"\n") >= wanted else None
    if line:
        printed = b"\n".join(printed.split(b"\n", line)[:line])
    return Measured(
        recording.clock,
        own_code(recording.profile) if recording.profile else None,
        decode_for_display(printed).replace(str(place), str(copy.folder)),
        log_tail(errors, 4).replace(f"{place}/", ""),
        {} if wanted else await asyncio.to_thread(copy.written, place),
        line,
        watch.timed_out,
        os.getloadavg()[0] > (os.cpu_count() or 1),
    )
