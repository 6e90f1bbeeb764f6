"""Whether py-spy may attach, and how to get permission if it may not."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from recipes.core.engine.questions import Consent, Question
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
ALLOW_PTRACE_COMMAND = "sudo sysctl kernel.yama.ptrace_scope=0"


@dataclass(frozen=True)
class Sudo(Question[bool]):
    """Have sudo ask for its password on the terminal. The answer is whether it was accepted."""

    pane = "console.tui.panes.pyspy.sudo:SudoPane"

    def autopilot(self) -> bool:
        return sys.stdin.isatty() and self.prompt()

    def prompt(self) -> bool:
        return subprocess.call(["sudo", "-v"]) == 0


def yama_scope() -> int:
    return int(YAMA.read_text()) if YAMA.exists() else 0


def may_attach(pid: int) -> bool:
    """Tried from a child process, since py-spy will be one too."""
    if sys.platform != "linux":
        return _is_root()
    if _succeeds("sh", "-c", f": < /proc/{pid}/mem"):
        return True
    # A process that is exiting has no memory to open, and no command line. That is no refusal.
    return not _succeeds("grep", "-qa", "", f"/proc/{pid}/cmdline")


def needs_a_parent() -> bool:
    """Whether py-spy may attach only to what runs under it."""
    return yama_scope() == 1 and not may_attach(os.getpid())


async def get_sudo(run: Run, pid: int, *, agreed: bool) -> None:
    """Return once `sudo -n` works."""
    cause, fix = refusal(pid)
    denied = Problem(f"There is no permission to attach to pid {pid}: {cause}.", fix)
    if not sudo_could_help():
        raise denied
    offer = Consent(f"{denied.cause} Run py-spy with sudo?", "Use sudo")
    if not (agreed or await run.ask(offer)):
        raise denied
    if not sudo_works() and not await run.ask(Sudo()):
        raise Problem(f"{denied.cause} sudo was refused, or had nowhere to ask.", fix)


def sudo_could_help() -> bool:
    return not _is_root() and yama_scope() <= 2 and bool(shutil.which("sudo"))


def sudo_works() -> bool:
    return bool(shutil.which("sudo")) and _succeeds("sudo", "-n", "true")


def refusal(pid: int, command_flag: str = "--command") -> tuple[str, str]:
    as_root = "Run opsconsole as root, or in a terminal where sudo works"
    if sys.platform != "linux":
        return "macOS lets only root do that", f"{as_root}."
    if yama_scope() > 2:
        return "Yama forbids it to everyone", "Set kernel.yama.ptrace_scope below 3, and reboot."
    if _is_root():
        return "root lacks CAP_SYS_PTRACE here", "Start the container with --cap-add SYS_PTRACE."
    if os.stat(f"/proc/{pid}").st_uid != os.geteuid():
        return "it belongs to another user", f"{as_root}, or as that user."
    if yama_scope():
        start = f"Start it with {command_flag} in place of --pid, or run"
        under = start if yama_scope() == 1 else "Run"
        return "Yama forbids it", f"{under} `{ALLOW_PTRACE_COMMAND}`."
    return "the system forbids it", f"{as_root}. A container needs --cap-add SYS_PTRACE."


def _is_root() -> bool:
    return os.geteuid() == 0


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
