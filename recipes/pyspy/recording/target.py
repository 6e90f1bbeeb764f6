"""Which program is profiled: the workspace's script, another command, or a running process."""

import contextlib
import hashlib
import os
import re
import shlex
from dataclasses import asdict, dataclass
from pathlib import Path

from recipes.core.engine.recipe import Job
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.deliverables import SCRIPT

SCRIPT_COMMAND = f"bash {SCRIPT}"
_SECRET = re.compile(
    r"""(://[^/:@\s]{0,200}:)[^/\s]{1,500}(?=@)"""
    r"""|((?:pass(?:word|wd)?|secret|token|api[-_]?key)=|-(?:password|secret|token)\s+)"""
    r"""(?:"[^"]*"|'[^']*'|\S+)""",
    re.I,
)


def without_secrets(command: str) -> str:
    return _SECRET.sub(lambda found: f"{found[1] or found[2]}***", command)


@dataclass(frozen=True)
class Target:
    command: str = SCRIPT_COMMAND
    folder: str = ""
    """Where the command runs, if not in the workspace."""
    pid: int = 0
    born: float = 0.0
    """With a pid: when that process started, since a pid is used again."""

    @property
    def is_script(self) -> bool:
        return self == Target()

    @property
    def is_command(self) -> bool:
        """One of the user's own, which may not be safe to run twice."""
        return not (self.is_script or self.pid)

    @property
    def label(self) -> str:
        command = without_secrets(self.command)
        return f"pid {self.pid} ({command[:80]})" if self.pid else command

    @property
    def identity(self) -> str:
        """Tells one target from another in the journal."""
        return hashlib.sha256(ascii((self.label, self.folder, self.born)).encode()).hexdigest()[:12]


def of_command(command: str, workspace: Workspace) -> Target:
    """It runs in the current folder, unless it names a file that only the workspace has."""
    if not (command := command.strip()):
        raise BadInput("The command is empty.", "Give one such as `python3 job.py`.")
    if command == SCRIPT_COMMAND and (workspace.root / SCRIPT).is_file():
        return Target()
    words = command.split()
    with contextlib.suppress(ValueError):
        words = shlex.split(command)
    in_workspace = any(os.path.isfile(workspace.root / w) and not os.path.isfile(w) for w in words)
    return Target(command, "" if in_workspace or Path.cwd() == workspace.root else str(Path.cwd()))


def of_pid(pid: int) -> Target:
    import psutil

    try:
        process = psutil.Process(pid)
        name = process.name()
        with contextlib.suppress(psutil.AccessDenied):
            name = without_secrets(shlex.join(process.cmdline())) or name
        return Target(name, pid=pid, born=process.create_time())
    except (psutil.Error, OverflowError) as error:
        raise BadInput(
            f"There is no process {pid}.", "`pgrep -a python` lists the Python processes."
        ) from error


def chosen(workspace: Workspace) -> Target:
    """The current target. It is stored outside the workspace: a command may hold a password."""
    return Target(**load_state(workspace.private_dir / "target.json"))


def choose(workspace: Workspace, target: Target) -> None:
    save_state(workspace.private_dir / "target.json", asdict(target), private=True)


def take_options(job: Job) -> bool:
    """Remember --command or --pid. True if the program is not the workspace's script."""
    command, pid = job.options.get("command"), job.options.get("pid")
    if command is not None and pid:
        raise BadInput("--command and --pid name two programs.", "Give one of them.")
    if command is not None:
        choose(job.workspace, of_command(command, job.workspace))
    elif pid:
        try:
            choose(job.workspace, of_pid(pid))
        except BadInput:
            if chosen(job.workspace).pid != pid:  # else it was recorded, and has ended since
                raise
    return command is not None or not chosen(job.workspace).is_script
