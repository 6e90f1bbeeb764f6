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
UNKNOWN = "on another recipe, or as another user"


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
        """Secrets, logs and the process file: outside the workspace, for this user alone."""
        return paths.state() / "workspaces" / self._id

    @property
    def _id(self) -> str:
        return hashlib.sha256(bytes(self.root)).hexdigest()[:12]

    def inode(self) -> int | None:
        """While the workspace is locked, this changes only if its folder is deleted or moved."""
        with contextlib.suppress(OSError):
            return self.root.stat().st_ino
        return None

    @contextlib.contextmanager
    def lock(self, recipe: str) -> Iterator[None]:
        """Take the workspace for this process. The lock ends with it, however it ends."""
        with contextlib.ExitStack() as cleanup:
            try:
                # This one outlives the folder. The other two are seen by other users.
                self.private_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
                _lock_file(self.private_dir / "lock", cleanup)
                self._make_folders()
                _lock_file(self.state_dir / "lock", cleanup)
                _lock_folder(self.root, cleanup)
            except _LockHeld as held:
                raise Problem(
                    f"{self.root} is held by another opsconsole ({held}).",
                    "Quit that one, or choose another folder with -w. `check` works at any time.",
                ) from None
            except OSError as error:
                fix = "Choose another folder with -w."
                if not os.access(self.private_dir, os.W_OK):
                    fix = "Set XDG_STATE_HOME to a folder that you can write to."
                cause = f"Can't write to {error.filename or self.root}: {error.strerror}."
                raise BadInput(cause, fix) from error
            visit = {"root": str(self.root), "recipe": recipe, "opened": time.time()}
            save_state(self.private_dir / "workspace.json", visit)
            yield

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


class _LockHeld(Exception):
    """Another process holds the lock. The message names it."""


def _lock_file(path: Path, cleanup: contextlib.ExitStack) -> None:
    handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    cleanup.callback(os.close, handle)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise _LockHeld(os.read(handle, 200).decode(errors="replace").strip() or UNKNOWN) from None
    _write_holder(handle, _holder())
    cleanup.callback(_write_holder, handle, "")


def _write_holder(handle: int, holder: str) -> None:
    with contextlib.suppress(OSError):  # the lock holds on a full disk too
        os.ftruncate(handle, 0)
        os.pwrite(handle, holder.encode(errors="replace"), 0)


def _lock_folder(folder: Path, cleanup: contextlib.ExitStack) -> None:
    """Keep out a console whose lock file is in another place."""
    handle = os.open(folder, os.O_RDONLY)
    cleanup.callback(os.close, handle)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise _LockHeld(UNKNOWN) from None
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
            with contextlib.suppress(_LockHeld, OSError), contextlib.ExitStack() as cleanup:
                _lock_file(home / "lock", cleanup)
                shutil.rmtree(home, ignore_errors=True)


def _visits() -> dict[Path, dict[str, Any]]:
    files = (paths.state() / "workspaces").glob("*/workspace.json")
    return {file.parent: visit for file in files if (visit := load_state(file))}


def _holder() -> str:
    terminal = f" on {os.ttyname(0)}" if os.isatty(0) else ""
    user = os.environ.get("USER") or f"uid {os.getuid()}"
    return f"pid {os.getpid()}, {user}{terminal}, since {time.strftime('%H:%M')}"
