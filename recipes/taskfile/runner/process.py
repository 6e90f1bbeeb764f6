"""A warm Python process that forks for each run of a grader, and the limits on such a run."""

import contextlib
import json
import os
import secrets
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import psutil

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.core.system.processes import ProcessGroup, log_tail
from recipes.taskfile.runner.child.channel import Channel
from recipes.taskfile.runner.limits import Limits, how_to_set
from recipes.taskfile.runner.sandbox import TRACER, Sandbox
from recipes.taskfile.runner.scratch import Scratch

MESSAGE_LIMIT = 256 * MB
OUTPUT_LIMIT = 32 * 1024
CHECK_EVERY_S = 0.1
PATIENCE_S = 60
"""For the warm process to answer, which takes milliseconds on an idle machine."""

Message = dict[str, Any]


class Output:
    """The start and the end of what a grader prints."""

    def __init__(self) -> None:
        self._kept, self._dropped = bytearray(), 0

    def add(self, data: bytes) -> None:
        self._kept += data
        if (excess := len(self._kept) - OUTPUT_LIMIT) > 0:
            del self._kept[OUTPUT_LIMIT // 2 : OUTPUT_LIMIT // 2 + excess]
            self._dropped += excess

    def text(self) -> str:
        gap = f"\n… {self._dropped:,} bytes left out …\n".encode() if self._dropped else b""
        half = OUTPUT_LIMIT // 2
        return (self._kept[:half] + gap + self._kept[half:]).decode(errors="replace")


@dataclass
class Run:
    ending: Message = field(default_factory=dict)
    """The run's last message, if it got that far."""
    stopped_for: Literal["", "time", "memory", "size"] = ""
    status: int | None = None
    stdout: Output = field(default_factory=Output)
    stderr: Output = field(default_factory=Output)
    seconds: float = 0.0


class GraderProcess:
    def __init__(self, limits: Limits, hash_seed: int, niceness: int) -> None:
        self._limits = limits
        self._group = ProcessGroup("grader", secrets.token_hex(12), signal.SIGKILL)
        self._process: subprocess.Popen[bytes] | None = None
        self._imported: list[str] = []
        self._closed = False
        ours, theirs = socket.socketpair()
        ours.settimeout(PATIENCE_S)
        self._control = Channel(ours)
        self._scratch = Scratch(self._kill)
        try:
            self.sandbox = Sandbox(self._scratch.path / "root", limits)
            with theirs:
                self._start(theirs, hash_seed, niceness)
        except BaseException:
            self.close()
            raise

    def _start(self, theirs: socket.socket, hash_seed: int, niceness: int) -> None:
        log = self._scratch.path / "log"
        setup = {
            "control": theirs.fileno(),
            "niceness": niceness,
            "memory": int(self._limits.memory_mb * MB),
            "file_size": int(self._limits.copy_mb * MB),
            "tracer": str(TRACER),
        }
        # No --die-with-parent: it fires when the starting thread ends. The process watches
        # its socket instead.
        with log.open("wb") as errors:
            self._process = subprocess.Popen(
                [*self.sandbox.command(), json.dumps(setup)],
                cwd="/",
                env=self.sandbox.environment(hash_seed) | self._group.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        theirs.close()
        try:
            self._control.receive()
        except (EOFError, OSError):
            fix = how_to_set("python", "use another Python")
            if self.sandbox.isolated:
                fix += " With sandbox = false there, it runs without bubblewrap."
            cause = log_tail(log, 1).rstrip(".") or "it ended at once"
            raise Problem(
                f"Can't start grade() with {self._limits.python}: {cause}.", fix
            ) from None
        self.sandbox.note_start()

    @property
    def usable(self) -> bool:
        return not self._closed and self._process is not None and self._process.poll() is None

    def close(self) -> None:
        self._scratch.close()

    def _kill(self) -> None:
        self._closed = True
        if self._process:
            if not self.sandbox.isolated:
                self._group.stop()
            elif self._process.poll() is None:
                # Once the first process of its namespace is gone, so is every other one.
                with contextlib.suppress(OSError):
                    self._control.socket.shutdown(socket.SHUT_RDWR)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(1)
            if self._process.poll() is None:
                with contextlib.suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()
        self._control.socket.close()

    def run(self, order: Message, timeout: float, answer: Callable[[Message], Message]) -> Run:
        """Run a grader once. `answer` gets its calls to a judge, whose time is not counted."""
        run = Run()
        with contextlib.ExitStack() as stack:
            line, their_line = map(stack.enter_context, socket.socketpair())
            line.settimeout(PATIENCE_S)
            outputs, their_ends = {}, [their_line.detach()]
            for output in (run.stdout, run.stderr):
                reading, writing = os.pipe()
                stack.callback(os.close, reading)
                os.set_blocking(reading, False)
                outputs[reading] = output
                their_ends.append(writing)
            try:
                self._fork(order, their_ends)
                self._follow(run, Channel(line), outputs, timeout, answer)
                self._finish(run)
            except BaseException:
                self.close()
                raise
            for reading, output in outputs.items():
                with contextlib.suppress(BlockingIOError):
                    output.add(os.read(reading, MB))
        return run

    def _fork(self, order: Message, their_ends: list[int]) -> None:
        try:
            socket.send_fds(self._control.socket, [b"."], their_ends)
            self._control.send({**order, "preload": self._imported})
            self._control.receive()
        except (EOFError, OSError):
            raise Problem("The process that runs grade() ended.", "Try again.") from None
        finally:
            for each in their_ends:
                os.close(each)

    def _follow(
        self,
        run: Run,
        line: Channel,
        outputs: dict[int, Output],
        timeout: float,
        answer: Callable[[Message], Message],
    ) -> None:
        """Until the run has ended, or has passed a limit."""
        began = time.monotonic()
        next_check = began + CHECK_EVERY_S
        with selectors.DefaultSelector() as selector:
            for each in (line.socket.fileno(), *outputs):
                selector.register(each, selectors.EVENT_READ)
            while not (run.ending or run.stopped_for):
                ready = selector.select(min(CHECK_EVERY_S, timeout - run.seconds))
                run.seconds = time.monotonic() - began
                for key, _ in ready:
                    if key.fd in outputs:
                        outputs[key.fd].add(data := os.read(key.fd, 65536))
                        if not data:
                            selector.unregister(key.fd)
                        continue
                    try:
                        message = line.receive_some()
                    except (EOFError, OSError, ValueError, RecursionError):
                        return
                    if message and "ask" in message:
                        reply = answer(message)
                        with contextlib.suppress(OSError):
                            line.send(reply)
                        began = time.monotonic() - run.seconds
                    elif message:
                        run.ending = message
                        return
                if line.waiting_bytes > MESSAGE_LIMIT:
                    run.stopped_for = "size"
                elif run.seconds >= timeout:
                    run.stopped_for = "time"
                elif time.monotonic() > next_check:
                    next_check = time.monotonic() + CHECK_EVERY_S
                    if self._memory() > self._limits.memory_mb * MB:
                        run.stopped_for = "memory"

    def _finish(self, run: Run) -> None:
        """Stop whatever the run has started, and remove what it left."""
        self._imported = run.ending.get("imported", [])
        try:
            self._control.send({})
            run.status = self._control.receive()["status"]
        except (EOFError, OSError):
            self.close()
            return
        if sys.platform != "linux":  # only Linux hands orphans to the warm process
            for member in self._group.members():
                if self._process and member.pid != self._process.pid:
                    with contextlib.suppress(psutil.Error):
                        member.kill()
        if not self.sandbox.tidy():
            self.close()

    def _memory(self) -> int:
        """Of the run and its children. The kernel limits each alone, and macOS not at all."""
        total = 0
        with contextlib.suppress(psutil.Error):
            assert self._process
            family = psutil.Process(self._process.pid).children(recursive=True)
            # In a sandbox, bubblewrap's child is the warm process, which is not the grader's.
            for each in family[1:] if self.sandbox.isolated else family:
                with contextlib.suppress(psutil.Error):
                    total += each.memory_info().rss
        return total
