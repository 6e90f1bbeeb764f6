"""Bubblewrap, which runs a program with no network and a view of only some folders."""

import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.dependencies import Dependency, on_path
from recipes.tools import apparmor

ISOLATION = ("--unshare-all", "--as-pid-1", "--cap-drop", "ALL")
SYSTEM_FOLDERS = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/sys",
    "/var/cache/fontconfig",
)  # fmt: skip


def find() -> Path | None:
    return on_path("bwrap") if sys.platform == "linux" else None


def why_unusable() -> str:
    """Empty if it works here."""
    if sys.platform != "linux":
        return "bubblewrap exists only for Linux"
    if not (program := find()):
        return "bubblewrap is not installed; `opsconsole doctor --fix` installs it"
    return _trial(program)


@cache
def _trial(program: Path) -> str:
    mounts = ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
    try:
        ended = subprocess.run(
            [program, *ISOLATION, *mounts, "/bin/sh", "-c", ":"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=30,
        )
    except (OSError, subprocess.SubprocessError) as error:
        return f"bubblewrap does not run ({error})"
    if ended.returncode == 0:
        return ""
    complaint = ended.stderr.strip().partition("\n")[0].rstrip(".")
    if apparmor.restricts_namespaces():
        return f"AppArmor denies bubblewrap user namespaces; to allow them: `{apparmor.ALLOW}`"
    return (
        f"bubblewrap can't work here ({complaint or f'exit status {ended.returncode}'}); "
        "containers and some systems forbid the user namespaces that it needs"
    )


def command(root: Path, readable: Iterable[Path]) -> list[str]:
    """The start of a command line whose `/` is the folder `root`, which must hold `tmp`.

    The system's folders and `readable` appear in it read-only, at their own paths.
    """
    line = [str(find()), *ISOLATION, "--bind", str(root), "/"]
    shown = [Path(folder) for folder in SYSTEM_FOLDERS]
    for folder in shown:
        line += ["--ro-bind-try", str(folder), str(folder)]
    hidden = [
        folder
        for folder in (Path.home(), paths.settings_file().parent, paths.state())
        if is_system_path(folder) and folder.is_dir() and _may_be_hidden(folder)
    ]
    for folder in hidden:
        line += ["--tmpfs", str(folder)]
    for path in sorted(set(readable)):
        if not _within(path, shown) or _within(path, hidden):
            line += ["--ro-bind-try", str(path), str(path)]
            shown.append(path)
    line += ["--proc", "/proc", "--dev", "/dev", "--bind", str(root / "tmp"), "/dev/shm"]
    for folder in (*hidden, Path("/dev")):
        line += ["--remount-ro", str(folder)]
    return [*line, "--chdir", "/"]


def is_system_path(path: Path) -> bool:
    return _within(path, map(Path, SYSTEM_FOLDERS))


def _may_be_hidden(home: Path) -> bool:
    """A service account's home may be a folder of programs, such as /usr/sbin."""
    return str(home) not in SYSTEM_FOLDERS and home.name not in ("bin", "sbin")


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _version(program: Path) -> str:
    if cause := _trial(program):
        raise OSError(cause)
    return subprocess.check_output([program, "--version"], text=True, timeout=30).strip()


def _not_needed() -> str:
    installable = sys.platform == "linux" and not find()
    if installable or not (cause := why_unusable()):
        return ""
    return f"{cause}. Graders run on a private copy, without a sandbox."


BUBBLEWRAP = Dependency(
    "bubblewrap",
    "keeps a task file's grader from the network and from your files",
    find=find,
    packages={"apt": "bubblewrap", "dnf": "bubblewrap"},
    read_version=_version,
    not_needed=_not_needed,
)
