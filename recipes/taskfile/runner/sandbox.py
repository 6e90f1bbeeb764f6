"""The files and the environment that a grader's process sees."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import TASK_WORKSPACE
from recipes.taskfile.runner.limits import Limits, how_to_set
from recipes.taskfile.runner.private_copy import Overlays, PrivateCopy
from recipes.taskfile.runner.scratch import remove
from recipes.tools import bubblewrap

CHILD = Path(__file__).resolve().with_name("child")
TRACER = CHILD.parent.parent / "explain" / "tracer"
PASSED_ON = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TESSDATA_PREFIX")
WHERE_PYTHON_IS = (
    "import json, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix]))"
)


class Sandbox:
    """`root` holds the private copy and a temporary folder. With bubblewrap it is all of `/`."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self.isolated = not limits.why_no_sandbox()
        self._root = root
        self._python, self._python_files = _python(limits.python)
        (root / "tmp").mkdir(parents=True)
        copy = root / (TASK_WORKSPACE.name if self.isolated else "workspace")
        self._copy = PrivateCopy(copy, limits, sandboxed=self.isolated)
        self.workspace = str(TASK_WORKSPACE if self.isolated else copy)
        """The copy's path, as the grader sees it."""
        self._at_start: dict[str, tuple[int, int]] = {}

    def command(self) -> list[str]:
        # Not -I, which would ignore PYTHONHASHSEED; the environment is ours anyway.
        python = [self._python, "-s", "-B", "-u", "-X", "utf8", str(CHILD / "__main__.py")]
        if not self.isolated:
            return python
        readable = [*self._python_files, CHILD, TRACER]
        if tessdata := os.environ.get("TESSDATA_PREFIX"):
            readable += Path(tessdata).absolute().glob("*.traineddata")
        return [*bubblewrap.command(self._root, readable), *python]

    def environment(self, hash_seed: int) -> dict[str, str]:
        variables = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        temporary = "/tmp" if self.isolated else str(self._root / "tmp")
        programs = [os.path.dirname(self._python), variables.get("PATH", os.defpath)]
        return variables | {
            "PATH": os.pathsep.join(filter(None, programs)),
            "HOME": temporary,
            "TMPDIR": temporary,
            "PYTHONHASHSEED": str(hash_seed),
            "PYTHONDONTWRITEBYTECODE": "1",
            "OMP_THREAD_LIMIT": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "no_proxy": "*",  # asking macOS for its proxies is not safe after a fork
        }

    def note_start(self) -> None:
        """Call it once the process is up: bubblewrap has then made its mount points."""
        self._at_start = self._outside_copy(tidy=False)

    def tidy(self) -> bool:
        """Remove what a run left outside the copy. False if it damaged what was there."""
        try:
            return self._outside_copy(tidy=True) == self._at_start
        except OSError:
            return False

    def _outside_copy(self, *, tidy: bool) -> dict[str, tuple[int, int]]:
        found, pending, copy = {}, [str(self._root)], str(self._copy.path)
        while pending:
            for entry in list(os.scandir(pending.pop())):
                if entry.path == copy:
                    continue
                if tidy and entry.path not in self._at_start:
                    remove(entry.path)
                    continue
                facts = entry.stat(follow_symlinks=False)
                found[entry.path] = facts.st_ino, facts.st_mode
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
        return found

    def show(self, folder: Path, overlays: Overlays) -> tuple[str, ...]:
        """Copy `folder` to where the grader reads it. Returns warnings about what was left out."""
        warnings = self._copy.update(folder, overlays)
        if self.isolated and not folder.is_relative_to(TASK_WORKSPACE):
            self._link_real_path(folder)
        return warnings

    def _link_real_path(self, folder: Path) -> None:
        place = self._root / folder.relative_to("/")
        if not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(TASK_WORKSPACE)
            return
        # Something is mounted below it, such as the Python in use.
        for name in os.listdir(self._copy.path):
            with contextlib.suppress(FileExistsError):
                (place / name).symlink_to(TASK_WORKSPACE / name)


@cache
def _python(setting: str) -> tuple[str, list[Path]]:
    """The program, and what it needs to read. A prefix may be the home folder, so not all of it."""
    program, *prefixes = _locate(setting)
    step = Path(program)
    files = [step]
    while step.is_symlink():
        step = Path(os.path.normpath(step.parent / step.readlink()))
        files.append(step)
    for prefix in {*prefixes, *map(os.path.realpath, prefixes)}:
        files += [Path(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    return program, files


def _locate(setting: str) -> list[str]:
    if setting == sys.executable:
        return [setting, sys.prefix, sys.base_prefix]
    program = shutil.which(os.path.expanduser(setting))
    cause = "there is no such program"
    if program:
        try:
            printed = subprocess.check_output(
                [os.path.abspath(program), "-I", "-c", WHERE_PYTHON_IS],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=30,
            )
            return list(json.loads(printed))
        except (OSError, subprocess.SubprocessError, ValueError):
            cause = "it does not run as Python 3"
    raise Problem(f"Can't start grade() with {setting}: {cause}.", how_to_set("python"))
