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
STATE_FOLDER = ".opsconsole"


@dataclass(frozen=True)
class Workspace:
    root: Path
    external_state: bool = False
    """The console adds nothing to the folder, since a task file's grader sees all that is in it."""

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
        if self.external_state:
            return paths.state() / "task-workspaces" / self._id
        return self.root / STATE_FOLDER

    @property
    def private_dir(self) -> Path:
        """Secrets, logs and the process ledger: outside the workspace, for this user alone."""
        return paths.state() / "workspaces" / self._id

    @property
    def _id(self) -> str:
        return hashlib.sha256(bytes(self.root)).hexdigest()[:12]

    @contextlib.contextmanager
    def lock(self, recipe: str) -> Iterator[None]:
        """Take the workspace for this process. The lock ends with it, however it ends."""
        try:
            self._make_folders()
            lock = (self.state_dir / "lock").open("a+", errors="replace")
        except OSError as error:
            raise BadInput(
                f"Can't write to {error.filename}: {error.strerror}.",
                "Choose another folder with -w.",
            ) from error
        with lock, contextlib.ExitStack() as cleanup:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _lock_folder(self.root, cleanup)
            except BlockingIOError:
                lock.seek(0)
                holder = lock.read(200).strip() or "on another recipe, or as another user"
                raise Problem(
                    f"{self.root} is held by another opsconsole ({holder}).",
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

    def _make_folders(self) -> None:
        if not self.external_state:
            self.state_dir.mkdir(parents=True, exist_ok=True)
            self.results.mkdir(exist_ok=True)
            return
        if not self.root.exists() and self.state_dir.exists():
            # It belongs to an earlier folder at this path, which may only have been moved.
            self.state_dir.rename(f"{self.state_dir}-until-{time.time_ns()}")
        self.root.mkdir(parents=True, exist_ok=True)
        self.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)


def _lock_folder(folder: Path, cleanup: contextlib.ExitStack) -> None:
    """Keep out a console whose lock file is in another place."""
    handle = os.open(folder, os.O_RDONLY)
    cleanup.callback(os.close, handle)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:  # a network file system may lock only files
        return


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
        if _was_opened(Path(visit["root"]))
    ]
    return sorted(visits, key=lambda visit: visit.opened, reverse=True)


def _was_opened(root: Path) -> bool:
    external = Workspace(root, external_state=True).state_dir
    return os.path.isdir(root / STATE_FOLDER) or (os.path.isdir(root) and external.is_dir())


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
