"""One run of py-spy on one process. It writes its samples only when it is stopped."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime

from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.profiler.kernel import read_threads
from recipes.pyspy.recording.recorder import UNTIL_INPUT_CLOSES

WRITE_S = 20
FIRST_SAMPLES_S, FIRST_SAMPLES_SLEEPS = 0.04, 6
MAX_LOG_BYTES = 64 * 1024
# The output file has no name, so nothing is left behind if the profiler is killed. It is passed
# as standard error, since sudo closes other descriptors.
_SCRIPT = f"export RUST_LOG=py_spy::config=info; exec 4>&2 2>&1; {UNTIL_INPUT_CLOSES}"
_STARTED_AT = re.compile(rb"^\[(\S+Z) INFO", re.M)
_ERROR = re.compile(rb"^(?:Error: |sudo: |(?=Permission Denied))(.*)", re.M)
_DENIED = re.compile(rb"permission denied|not permitted", re.I)


@dataclass(frozen=True)
class Options:
    rate: int = 100
    """Samples a second."""
    native: bool = False
    """Also the frames of C extensions. py-spy has to pause the program for each such sample."""
    sudo: bool = False
    own: tuple[str, ...] = ()
    """The user's own folders, files or packages, where the guess would be wrong."""


class Sampler:
    """With `running_only`, counts of the stacks that ran; else each change of stack, timed."""

    def __init__(self, pid: int, options: Options, *, running_only: bool = False) -> None:
        kind = ["speedscope"] if running_only else ["chrometrace", "--idle", "--threads"]
        command = [str(PY_SPY.require()), "record", "--pid", str(pid), "--format", *kind]
        command += ["--rate", str(options.rate), "--full-filenames", "--output", "/dev/fd/4"]
        command.append("--native" if options.native and not running_only else "--nonblocking")
        self.attached_at: float | None = None
        self.stopped_at: float | None = None
        self._log = b""
        self._is_under_sudo, self._first_sleeps = options.sudo, 0
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `result`)
        self._spawned_at = time.monotonic()
        self._epoch = time.time() - self._spawned_at
        self._process = subprocess.Popen(
            [*(["sudo", "-n"] if options.sudo else []), "sh", "-c", _SCRIPT, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            process_group=0,  # Ctrl-C at the terminal is for the program
        )
        assert self._process.stdout
        self._messages = self._process.stdout
        os.set_blocking(self._messages.fileno(), False)

    def poll(self) -> bool:
        """Read what py-spy has said. False once it has exited."""
        alive = self._process.poll() is None
        if said := self._messages.read():
            self._log = self._log[:MAX_LOG_BYTES] + said
            if not self.attached_at and b"Sampling process" in self._log:
                self.attached_at = time.monotonic()
        if not alive:
            self.stop()
        return alive

    def stop(self) -> None:
        assert self._process.stdin
        self.stopped_at = self.stopped_at or time.monotonic()
        self._process.stdin.close()

    def result(self) -> bytes:
        """Stop, and return the file that py-spy wrote. Empty if it wrote none."""
        self.stop()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(WRITE_S)
        if self.poll():
            with contextlib.suppress(PermissionError):
                self._process.kill()
                self._process.wait()
        with self._output, self._messages:
            self._output.seek(0)
            data = self._output.read()
        if self._process.returncode == 0:
            return data
        self._log += b"\n" + data[:MAX_LOG_BYTES]
        return b""

    def has_sampled(self) -> bool:
        """Since it attached. Its threads go to sleep after each sample, which the kernel counts."""
        if not self.attached_at:
            return False
        readings = {} if self._is_under_sudo else read_threads(self._process.pid, 0)
        if not (sleeps := sum(each.switches for each in readings.values())):
            return time.monotonic() - self.attached_at > FIRST_SAMPLES_S
        self._first_sleeps = self._first_sleeps or sleeps
        return sleeps - self._first_sleeps >= FIRST_SAMPLES_SLEEPS

    @property
    def has_failed(self) -> bool:
        return bool(self._process.returncode)

    @property
    def was_denied(self) -> bool:
        return self.has_failed and bool(_DENIED.search(self._log))

    @property
    def origin(self) -> float:
        """When py-spy's own clock was zero: just after it logged its settings."""
        if found := _STARTED_AT.search(self._log):
            with contextlib.suppress(ValueError):
                return datetime.fromisoformat(found[1].decode()).timestamp() - self._epoch
        return self._spawned_at

    @property
    def samples(self) -> int:
        found = re.search(rb"Samples: (\d+)", self._log)
        return int(found[1]) if found else 0

    @property
    def error(self) -> str:
        found = _ERROR.search(self._log)
        return found[1].decode(errors="replace").strip() if found else "it crashed or was killed"
