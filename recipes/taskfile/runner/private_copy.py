"""The grader's copy of a workspace. Only what differs is copied again."""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.taskfile.runner.limits import Limits, how_to_set
from recipes.taskfile.runner.listing import Stamp, entries, stamps_in
from recipes.taskfile.runner.scratch import remove
from recipes.tools import bubblewrap

Overlays = Sequence[tuple[Path, str | PurePath]]
FOLDER = Stamp(stat.S_IFDIR | 0o755)
# File times advance in ticks, so a file written this recently could change and keep its stamp.
TICK_NS, COARSE_TICK_NS = 20_000_000, 2_000_000_000
MAX_NAMED = 3


class Original(NamedTuple):
    path: str
    stamp: Stamp


class PrivateCopy:
    def __init__(self, path: Path, limits: Limits, *, sandboxed: bool) -> None:
        self.path, self._limits, self._sandboxed = path, limits, sandboxed
        self._copied: dict[str, tuple[Original, Stamp]] = {}
        """For each file, where it came from and the stamp of its copy."""

    def update(self, folder: Path, overlays: Overlays) -> tuple[str, ...]:
        """Make it equal to `folder` with the overlays on top. Gives warnings of what it lacks."""
        began_ns = time.time_ns()
        wanted = self._originals(folder, overlays)
        intact = self._remove_what_differs(wanted)
        for name in self._copied.keys() - intact:
            del self._copied[name]
        special, outside = [], []
        for name, original in wanted.items():
            if name in intact:
                continue
            target, mode = os.path.join(self.path, name), original.stamp.mode
            try:
                if stat.S_ISDIR(mode):
                    os.mkdir(target)
                    os.chmod(target, stat.S_IMODE(mode) | stat.S_IRWXU)
                elif stat.S_ISLNK(mode):
                    if not self._copy_link(original.path, target, folder):
                        outside.append(name)
                elif stat.S_ISREG(mode):
                    _copy_file(original, target)
                    if _is_settled(original.stamp, began_ns):
                        self._copied[name] = original, Stamp.of(os.lstat(target))
                else:
                    special.append(name)
            except (FileNotFoundError, shutil.SpecialFileError):
                continue  # it was removed or replaced meanwhile, which brings another run
        return (
            *_warning("grade() was not shown these pipes, sockets or devices", special),
            *_warning("In its sandbox, grade() can't follow links out of the workspace", outside),
        )

    def _originals(self, folder: Path, overlays: Overlays) -> dict[str, Original]:
        limits, size = self._limits, 0
        found: dict[str, Original] = {}
        for name, original in _layers(folder, overlays):
            earlier = found.get(name)
            if earlier and stat.S_ISDIR(earlier.stamp.mode) > stat.S_ISDIR(original.stamp.mode):
                found = {key: each for key, each in found.items() if not key.startswith(f"{name}/")}
            found[name] = original
            size += original.stamp.size
            if len(found) > limits.copy_files:
                raise _too_large(folder, f"{limits.copy_files:,.0f} files", "copy_files")
            if size > limits.copy_mb * MB:
                raise _too_large(folder, f"{limits.copy_mb:,g} MB", "copy_mb")
        return found

    def _remove_what_differs(self, wanted: dict[str, Original]) -> set[str]:
        """Gives the names that stay. The last grader may have left anything here, links too."""
        if os.path.lexists(self.path) and os.lstat(self.path).st_mode != stat.S_IFDIR | 0o700:
            remove(self.path)
        self.path.mkdir(mode=0o700, exist_ok=True)
        intact, pending = set(), [""]
        while pending:
            parent = pending.pop()
            for last_part, stamp in list(stamps_in(os.path.join(self.path, parent))):
                name = parent + last_part
                original = wanted.get(name)
                is_folder = stat.S_ISDIR(stamp.mode)
                if is_folder and original and stamp.mode == original.stamp.mode | stat.S_IRWXU:
                    pending.append(name + "/")
                    intact.add(name)
                elif self._copied.get(name) == (original, stamp):
                    intact.add(name)
                else:
                    remove(self.path / name)
        return intact

    def _copy_link(self, link: str, target: str, folder: Path) -> bool:
        """A link into the workspace leads into the copy. False if the grader can't follow it."""
        text, end = os.readlink(link), Path(os.path.realpath(link))
        if not end.is_relative_to(folder):
            os.symlink(end, target)
            return not self._sandboxed or bubblewrap.is_system_path(end) or not end.exists()
        first_step = Path(os.path.normpath(os.path.join(os.path.dirname(target), text)))
        if not first_step.is_relative_to(self.path):
            text = os.path.relpath(self.path / end.relative_to(folder), os.path.dirname(target))
        os.symlink(text, target)
        return True


def _layers(folder: Path, overlays: Overlays) -> Iterator[tuple[str, Original]]:
    top = str(folder)
    for name, stamp in entries(folder):
        yield name, Original(f"{top}/{name}", stamp)
    for source, destination in overlays:
        place = PurePath(destination)
        if place.is_absolute() or ".." in place.parts:
            raise Problem(f"The grading file {destination} would lie outside the workspace.")
        if not source.exists():
            continue
        for parent in reversed(place.parents[:-1]):
            yield str(parent), Original("", FOLDER)
        if place.parts:
            yield str(place), Original(str(source), Stamp.of(source.stat()))
        for name, stamp in entries(source):
            yield str(place / name), Original(str(source / name), stamp)


def _copy_file(original: Original, target: str) -> None:
    mode = stat.S_IMODE(original.stamp.mode) & 0o777
    try:
        shutil.copyfile(original.path, target)
    except PermissionError:  # the grader must find it unreadable too
        Path(target).touch()
        mode = 0
    else:
        mode |= stat.S_IRUSR
    os.chmod(target, mode)
    os.utime(target, ns=(original.stamp.modified_ns, original.stamp.modified_ns))


def _is_settled(stamp: Stamp, now_ns: int) -> bool:
    whole_seconds = stamp.changed_ns % 1_000_000_000 == 0
    return now_ns - stamp.changed_ns > (COARSE_TICK_NS if whole_seconds else TICK_NS)


def _too_large(folder: Path, limit: str, setting: str) -> Problem:
    return Problem(
        f"grade() did not run: {folder} holds more than {limit}, the limit of its private copy.",
        f"Move out what is not part of the work. {how_to_set(setting, 'raise the limit')}",
    )


def _warning(text: str, names: list[str]) -> tuple[str, ...]:
    if not names:
        return ()
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return (f"{text}: {', '.join(sorted(names)[:MAX_NAMED])}{more}. Its score may differ.",)
