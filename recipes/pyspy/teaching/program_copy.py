"""Copies of a program's folder, so that trying a fix changes none of the user's files."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import Problem
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.own_code.breakdown import Entry, own_code
from recipes.pyspy.profiles.model import Profile
from recipes.pyspy.recording.target import Target

MAX_BYTES = 200 * MB
MAX_FILES = 20_000
SKIPPED = {".git", ".hg", "__pycache__", ".opsconsole"}
BY_HAND = (
    "Record it with `opsconsole profile -o FILE` before and after a change of your own, and "
    "compare the two files with `opsconsole flame`."
)


@dataclass(frozen=True)
class ProgramCopy:
    folder: Path
    command: str
    files: Sequence[Path]
    """Relative to `folder`. A folder among them is a virtual environment, and is linked."""
    hotspot: Entry
    file: Path
    """The one that has the hotspot."""
    source: str

    @classmethod
    def of(cls, workspace: Workspace, target: Target, profile: Profile) -> "ProgramCopy":
        if target.pid:
            raise Problem("The console only attached to this process, and can't rerun it.", BY_HAND)
        folder = Path(target.folder or workspace.root).resolve()
        files = _files(folder, workspace)
        listed = set(files)
        for entry in own_code(profile).entries:
            path = Path(os.path.realpath(folder / entry.function.file.replace("\0", "")))
            if path.is_relative_to(folder) and (file := path.relative_to(folder)) in listed:
                return cls(folder, target.command, files, entry, file, read_text(path, MB))
        raise Problem(f"No function of the profile has its source in {folder}.", BY_HAND)

    def draft(self, workspace: Workspace) -> Path:
        """Where the operator's version of the file is kept. A changed original gets a new one."""
        version = (digest(self.folder / self.file) or "")[:8]
        return workspace.state_dir / "fix" / version / self.file.name

    def lay_out(self, place: Path, source: str | None) -> str:
        """Copy the program, with `source` in place of the hotspot's file. Return its command."""
        for name in self.files:
            original, copy = self.folder / name, place / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if original.is_dir() or (original.is_symlink() and not original.exists()):
                copy.symlink_to(original)
            else:
                shutil.copy2(original, copy)
        if source is not None:
            edited = place / self.file
            edited.chmod(edited.stat().st_mode | 0o200)
            edited.write_bytes(source.encode(errors="replace"))
        in_command = re.escape(str(self.folder)) + r"""(?=[/\s'"]|$)"""
        return re.sub(in_command, lambda _: str(place), self.command)

    def written(self, place: Path) -> dict[str, str]:
        """The digest of each file that a run made or changed in its copy."""
        found = {}
        for path in _walk(place, ()):
            name = path.relative_to(place)
            if path.is_file() and name != self.file:
                content = digest(path) or ""
                if content != digest(self.folder / name):
                    found[str(name)] = content
        return found


def _files(folder: Path, workspace: Workspace) -> list[Path]:
    root = workspace.root.resolve()
    files, size = [], 0
    for path in _walk(folder, (root / workspace.results.name, root / "gt")):
        files.append(path.relative_to(folder))
        size += path.stat().st_size if path.is_file() else 0
        if size > MAX_BYTES or len(files) > MAX_FILES:
            raise Problem(
                f"{folder} is too large to copy: the limit is {MAX_BYTES // MB} MB and "
                f"{MAX_FILES:,} files.",
                BY_HAND,
            )
    return files


def _walk(folder: Path, left_out: Sequence[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in SKIPPED or path in left_out:
            continue
        if path.is_symlink() or path.is_file() or (path / "pyvenv.cfg").is_file():
            yield path
        elif path.is_dir():
            yield from _walk(path, left_out)
