"""Recording for a person at a terminal, who may press Ctrl-C."""

import math
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from recipes.core.system.problems import BadInput, Problem
from recipes.pyspy.profiler.programs import Launched
from recipes.pyspy.profiler.session import Session
from recipes.pyspy.recording import permissions

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FORWARD_AFTER_S = 0.3
GRACE_S = 5.0
"""How long a program has to clean up after the first signal."""


@dataclass
class Interruption:
    number: int = 0
    at: float = math.inf
    count: int = 0


@contextmanager
def interruptions() -> Iterator[Interruption]:
    """Inside this, a signal to stop is only noted, so that the samples get saved."""
    noted = Interruption()

    def note(number: int, _: object) -> None:
        noted.number, noted.at = noted.number or number, min(noted.at, time.monotonic())
        noted.count += 1

    # One that is ignored, as under nohup, stays ignored for the program too.
    caught = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    earlier = {each: signal.signal(each, note) for each in caught}
    try:
        yield noted
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


def follow(
    session: Session, noted: Interruption, duration: float | None, on_poll: Callable[[], None]
) -> None:
    """Record until the program ends, a signal comes, or `duration` is up."""
    program, forwarded = session.program, False
    with session:
        while session.poll():
            if noted.number:
                waited = time.monotonic() - noted.at
                if not isinstance(program, Launched) or noted.count > 1 or waited > GRACE_S:
                    break
                if waited > FORWARD_AFTER_S and not forwarded:
                    program.forward(noted.number)
                    forwarded = True
            elif session.seconds >= (duration or math.inf):
                break
            if session.has_failed and not program.is_ours:
                break
            on_poll()
            time.sleep(session.pause)
        session.interrupted = bool(noted.number)


def require_permission(pid: int | None, *, sudo: bool) -> None:
    """Refuse before the command has run, and not after."""
    if sudo:
        if not shutil.which("sudo"):
            raise BadInput("There is no sudo on this machine.", "Run opsconsole as root instead.")
        if not permissions.sudo_works() and not permissions.Sudo().autopilot():
            raise Problem("sudo was refused, or had nowhere to ask.", "Run `sudo -v` first.")
        return
    if pid:
        allowed = permissions.may_attach(pid)
    elif sys.platform == "linux" and permissions.yama_scope() < 2:
        allowed = True  # the launcher permits it
    else:
        allowed = permissions.may_attach(os.getpid())
    if not allowed:
        cause, fix = permissions.refusal(pid or os.getpid(), "`-- COMMAND`")
        if permissions.sudo_could_help():
            fix = f"Pass --sudo, which runs only py-spy as root. {fix}"
        raise Problem(f"py-spy has no permission to attach: {cause}.", fix)
