"""The folder that an investigation lives in."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recipes.core.system import paths
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput, Problem

TASK_WORKSPACE = Path("/tmp_workspace")


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Workspace":
        root = Path(folder).expanduser().resolve()
        if root.exists() and not root.is_dir():
            raise BadInput(f"{root} is not a folder.", "Give -w the folder that holds results/.")
        return cls(root)

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def state_dir(self) -> Path:
        """The journal, earlier versions and drafts. It holds no secret, so it can be shared."""
        return self.root / ".opsconsole"

    @property
    def private_dir(self) -> Path:
        """Secrets, logs and the process ledger: outside the workspace, for this user alone."""
        return paths.state() / "workspaces" / hashlib.sha256(bytes(self.root)).hexdigest()[:12]

    @contextlib.contextmanager
    def lock(self, recipe: str) -> Iterator[None]:
        """Take the workspace for this process. The lock ends with it, however it ends."""
        try:
            self.state_dir.mkdir(parents=True, exist_ok=True)
            self.results.mkdir(exist_ok=True)
            lock = (self.state_dir / "lock").open("a+", errors="replace")
        except OSError as error:
            raise BadInput(
                f"Can't write to {error.filename}: {error.strerror}.",
                "Choose another folder with -w.",
            ) from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.seek(0)
                raise Problem(
                    f"{self.root} is held by another opsconsole ({lock.read(200).strip()}).",
                    "Quit that one, or choose another folder with -w. `check` works at any time.",
                ) from None
            lock.truncate(0)
            print(_holder(), file=lock, flush=True)
            self.private_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            visit = {"root": str(self.root), "recipe": recipe, "opened": time.time()}
            save_state(self.private_dir / "workspace.json", visit)
            try:
                yield
            finally:
                lock.truncate(0)


@dataclass(frozen=True)
class RecentWorkspace:
    workspace: Workspace
    recipe: str
    opened: float


def recent() -> list[RecentWorkspace]:
    """The workspaces that this user has opened and that still exist, newest first."""
    visits = [
        RecentWorkspace(Workspace(Path(visit["root"])), visit["recipe"], visit["opened"])
        for visit in _visits().values()
        if os.path.isdir(Path(visit["root"], ".opsconsole"))
    ]
    return sorted(visits, key=lambda visit: visit.opened, reverse=True)


def remove_orphaned_state() -> None:
    """Free the private folders, with their databases, of workspaces that were deleted."""
    for home, visit in _visits().items():
        running = load_state(home / "processes.json").get("families")
        if not running and not os.path.exists(visit["root"]):
            shutil.rmtree(home, ignore_errors=True)


def _visits() -> dict[Path, dict[str, Any]]:
    files = (paths.state() / "workspaces").glob("*/workspace.json")
    return {file.parent: visit for file in files if (visit := load_state(file))}


def _holder() -> str:
    terminal = f" on {os.ttyname(0)}" if os.isatty(0) else ""
    user = os.environ.get("USER") or f"uid {os.getuid()}"
    return f"pid {os.getpid()}, {user}{terminal}, since {time.strftime('%H:%M')}"
