"""Recording a program from its start to its end, in all its Python processes."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import psutil

from recipes.core.system.text import counted
from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.profiler import kernel
from recipes.pyspy.profiler.programs import Attached, Launched, Program
from recipes.pyspy.profiler.sampler import Options
from recipes.pyspy.profiler.saved import as_speedscope
from recipes.pyspy.profiler.timeline import Timeline
from recipes.pyspy.profiler.watched import WatchedProcess
from recipes.pyspy.profiles.formats.speedscope import CLOCK_VERSION
from recipes.pyspy.profiles.model import Clock, Profile
from recipes.pyspy.profiles.reader import parse_profile
from recipes.pyspy.recording import permissions, python_processes

POLL_S, QUICK_POLL_S = 0.02, 0.004
QUICK_FOR_S = 0.3
"""How long a new process is watched closely, to see it become Python."""
MAX_POLL_SHARE = 0.05
"""Of one processor. With many threads to read, the polls are further apart."""
SEGMENT_S = 10.0
MAX_PROCESSES = 64
MIN_LOST_S = 0.1
HOLD_ALLOWANCE_S, HOLD_SHARE = 5.0, 0.02
MAX_HELD_PROCESSES = 16
"""After so many, or so long, new processes are held only for that share of the time."""


@dataclass(frozen=True)
class Recording:
    clock: Clock
    data: bytes | None
    """A speedscope file. None, like `profile`, if no Python code was seen."""
    profile: Profile | None


def record_command(
    command: Sequence[str],
    options: Options | None = None,
    *,
    should_stop: Callable[[], bool] = lambda: False,
    **popen: Any,
) -> Recording:
    """Run a command once, and return when it has ended or `should_stop` has ended it.

    `popen` may give `cwd`, `env`, and files for the standard streams.
    """
    PY_SPY.require()
    with Session(Launched(command, **popen), options or Options()) as session:
        while session.poll() and not should_stop():
            time.sleep(session.pause)
    return session.recording()


@dataclass
class _Process:
    image: str
    since: float
    cpu: float
    watched: WatchedProcess | None = None


class Session:
    """Call `poll` every `pause` seconds. Leaving the `with` stops a command that hasn't ended."""

    def __init__(self, program: Program, options: Options) -> None:
        self.program = program
        self.segment_s = SEGMENT_S
        """How long samples may take to arrive. Each delivery costs a start of py-spy."""
        self.pause = QUICK_POLL_S
        self.interrupted = False
        self._options = options
        self._timeline = Timeline()
        self._known: dict[int, _Process] = {}
        self._watched: list[WatchedProcess] = []
        self._active: list[WatchedProcess] = []
        self._skipped: set[int] = set()
        self._began = self._now = self._busy_at = self._changed_at = time.monotonic()
        self._over = False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupted |= not self._over
        try:
            for each in self._active:
                each.end(self._now)
            for each in self._active:
                each.finish()
        finally:
            self.program.close(stop=self.interrupted)

    @property
    def seconds(self) -> float:
        return self._busy_at - self._began

    @property
    def samples(self) -> float:
        return self._timeline.samples

    @property
    def processes(self) -> int:
        return sum(each.ended_at is None for each in self._active)

    @property
    def has_failed(self) -> bool:
        """Whether py-spy has given up on every Python so far."""
        watched = self._watched
        return bool(watched) and all(each.error and not each.was_sampled for each in watched)

    @property
    def denial(self) -> str:
        """What to tell the user once py-spy has given up on a process for lack of permission."""
        count = sum(bool(each.error) and each.is_forbidden for each in self._watched)
        return self._denial(count) if count else ""

    def poll(self) -> bool:
        """False once the program has ended, with any Python that it left in the background."""
        cost = time.thread_time()
        ended = self.program.ended
        earlier, self._now = self._now, time.monotonic()
        self._look_for_processes(earlier)
        segment_s = self.segment_s * max(1, self.processes / 4)
        # All of a pool's workers are held before the first py-spy is started, which takes a while.
        for each in self._active:
            if each.is_attaching and self._may_hold:
                each.hold(self._now)
        for each in self._active:
            each.poll(self._now, segment_s)
        self._active = [each for each in self._active if not each.is_done]

        is_new = self._now - self._changed_at < QUICK_FOR_S
        if not ended or (self.program.is_ours and self.processes):
            self._busy_at = self._now
        else:
            # What a script left in the background may not have become Python yet.
            self._over = not (self.program.is_ours and self._known and is_new)
        young = [each for each in self._known.values() if self._now - each.since < QUICK_FOR_S]
        if any(not each.watched for each in young) or any(e.is_attaching for e in self._active):
            self.pause = max(QUICK_POLL_S, min(POLL_S, 3 * (time.thread_time() - cost)))
        else:
            self.pause = max(POLL_S, min(10 * POLL_S, (time.thread_time() - cost) / MAX_POLL_SHARE))
        return not self._over

    def recording(self) -> Recording:
        """What has been recorded so far."""
        held = max((each.held_seconds for each in self._watched[:1]), default=0)
        clock = Clock(
            CLOCK_VERSION,
            self.program.label,
            round(max(0.0, self.seconds - held), 6),
            samples=0,
            first_waiting_frame=0,
            exit_status=self.program.exit_status,
            interrupted=self.interrupted,
            warnings=tuple(self._warnings()),
            queued_share=kernel.queued_share(
                each.activity for each in self._timeline.threads if each.activity
            ),
        )
        data = as_speedscope(self._timeline, clock, self._options.own)
        profile = parse_profile(data) if data else None
        return Recording(profile.clock if profile and profile.clock else clock, data, profile)

    @property
    def _may_hold(self) -> bool:
        if not self.program.is_ours or self._options.native:
            return False
        held = [each.held_seconds for each in self._watched if each.held_seconds]
        within_allowance = len(held) < MAX_HELD_PROCESSES and sum(held) < HOLD_ALLOWANCE_S
        return within_allowance or sum(held) < HOLD_SHARE * self.seconds

    def _look_for_processes(self, earlier: float) -> None:
        images = {pid: kernel.image(pid) for pid in self.program.pids()}
        for pid, known in list(self._known.items()):
            if images.get(pid) != known.image:
                del self._known[pid]
                self._changed_at = self._now
                if known.watched:
                    known.watched.end((earlier + self._now) / 2)
        for pid, image in images.items():
            # A process is looked at on its second poll, when most forks have called exec.
            if not (process := self._known.get(pid)):
                since = kernel.started_at(pid)
                if not earlier - kernel.TICK_S < since <= time.monotonic():
                    since = (earlier + self._now) / 2  # it is older, and has called exec
                self._known[pid] = _Process(image, since, kernel.processor_seconds(pid))
                self._changed_at = self._now
            elif not process.watched and self._is_python(pid):
                self._watch(pid, process)

    def _is_python(self, pid: int) -> bool:
        if isinstance(self.program, Attached) and not self._watched and [*self._known] == [pid]:
            return True  # it may have Python embedded, and py-spy will say if it has not
        with contextlib.suppress(psutil.Error):
            is_python = bool(python_processes.among([psutil.Process(pid)]))
            return is_python and not self.program.is_unstarted(pid)
        return False

    def _watch(self, pid: int, process: _Process) -> None:
        if self.processes >= MAX_PROCESSES:
            self._skipped.add(pid)
            return
        forked = any(each.watched and each.image == process.image for each in self._known.values())
        is_old = not self.program.is_ours and process.since - self._began < QUICK_FOR_S
        born = None if is_old or pid in self._skipped else process.since
        cpu = None if forked else process.cpu
        process.watched = WatchedProcess(pid, born, cpu, self._timeline, self._options)
        self._watched.append(process.watched)
        self._active.append(process.watched)

    def _warnings(self) -> list[str]:
        found = []
        allowed = [each for each in self._watched if not each.is_forbidden]
        if forbidden := len(self._watched) - len(allowed):
            found.append(self._denial(forbidden))
        if errors := [each.error.rstrip(".") for each in allowed if each.error]:
            found.append(
                f"py-spy could not sample {_processes(len(errors))}: {errors[0]}. "
                "It needs CPython, of a version that it knows."
            )
        if missed := sum(not (e.was_sampled or e.error) and e.is_done for e in allowed):
            found.append(f"{_processes(missed)} ended before py-spy could take a sample.")
        if (lost := sum(each.lost_seconds for each in self._watched)) >= MIN_LOST_S:
            found.append(f"{lost:.1f} s of samples were lost: py-spy crashed or was killed.")
        if self._skipped:
            found.append(
                f"Only {MAX_PROCESSES} processes are sampled at a time. "
                f"{_processes(len(self._skipped))} had to wait, or went unseen."
            )
        if any(each.has_unknown_threads for each in self._watched):
            found.append(
                "Some threads could not be matched to the kernel's, as happens before Python 3.11 "
                "and on macOS. Their time may be too long, and some waiting counts as running."
            )
        return found

    def _denial(self, count: int) -> str:
        cause, fix = "permission was denied", "Pass --sudo."
        if scope := permissions.yama_scope():
            fix = f"Pass --sudo, or run `{permissions.ALLOW_PTRACE_COMMAND}`."
            if scope == 1 and self.program.is_ours:
                cause = "Yama allows only the command's own process, not its children"
        return f"py-spy could not sample {_processes(count)}: {cause}. {fix}"


def _processes(count: int) -> str:
    return counted(count, "process", "processes")
