"""Which files of a profile are the user's own, and which are libraries."""

import contextlib
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.model import Profile

TYPED_SOURCES = ("<string>", "<stdin>")
MAX_LAUNCHER_BYTES = 1024
MIN_OUTSIDE_PERCENT = 5
"""With less than this in files that are not installed, the installed program is the user's too."""

_INSTALLED = re.compile(r"(.*/(?:site|dist)-packages/)([^/]+)")
_STANDARD = re.compile(r"(.*/(?:lib(?:64)?/python\d\.\d+t?|Python\d*/Lib)/)([^/]+)")


def own_files(profile: Profile, wanted: Sequence[str] = ()) -> frozenset[str]:
    """Python files that are not installed, or else those of the package that was started.

    `wanted` overrides that, with folders, files and the names of packages.
    """
    names: dict[str, set[str]] = {}
    for function in profile.functions:
        names.setdefault(function.file, set()).add(function.name)
    if wanted:
        return frozenset(file for file in names if any(_is_under(file, each) for each in wanted))
    if profile.clock:
        return frozenset(profile.clock.own_files)

    launchers = {file for file, seen in names.items() if _is_launcher(file, seen)}
    python = {
        file
        for file, seen in names.items()
        if file.endswith((".py", ".pyw")) or ("<module>" in seen and not file.startswith("<"))
    }
    entries = _entry_files(profile, launchers)
    started = {_slashed(file).partition("/")[0] for file in entries}
    own = {file for file in python - launchers if _is_outside_libraries(file, started)}
    own.update(file for file in TYPED_SOURCES if file in entries)
    share = max((f.total_percent for f in profile.functions if f.file in own), default=0)
    if share < MIN_OUTSIDE_PERCENT and entries:
        packages = _distribution(entries.most_common(1)[0][0])
        own.update(file for file in python if _package(file) in packages)
    return frozenset(own - {""})


def short_name(file: str) -> str:
    """From its package on, for a library; from the current folder, for a file under it."""
    if package := _package(file):
        return file[len(package[0]) :]
    with contextlib.suppress(OSError):
        return file.removeprefix(os.path.join(os.getcwd(), ""))
    return file


def _slashed(file: str) -> str:
    return file.replace("\\", "/")


def _package(file: str) -> tuple[str, str] | None:
    """The library folder that holds the file, and the top-level name in it."""
    found = _INSTALLED.match(_slashed(file)) or _STANDARD.match(_slashed(file))
    return (found[1], found[2]) if found else None


def _is_under(file: str, wanted: str) -> bool:
    path = PurePosixPath(_slashed(file))
    if (package := _package(file)) and package[1].removesuffix(".py") == wanted:
        return True
    if not path.is_absolute():
        return bool(file) and path.is_relative_to(wanted)
    place = os.path.abspath(wanted)
    if not (path.is_relative_to(place) or path.is_relative_to(os.path.realpath(place))):
        return False
    # A project's folder often holds its virtual environment.
    return not package or _package(f"{place}/") is not None


def _is_outside_libraries(file: str, started: set[str]) -> bool:
    if _package(file):
        return False
    top, slash, _ = _slashed(file).partition("/")
    if top in ("", ".", "..") or top.endswith(":"):
        return True
    # Without --full-filenames, py-spy gives a path from its package on.
    if top.removesuffix(".py") in sys.stdlib_module_names:
        return False
    return not slash or top in started or os.path.isfile(file)


def _is_launcher(file: str, names: set[str]) -> bool:
    """Whether it is the few lines that pip writes for a console script."""
    if names != {"<module>"} or not re.search(r"/bin/[^/]+$", file) or file.endswith(".py"):
        return False
    try:
        return "sys.exit(" in read_text(Path(file), MAX_LAUNCHER_BYTES)
    except BadInput:
        return not os.path.exists(file)


def _entry_files(profile: Profile, launchers: set[str]) -> Counter[str]:
    """The files in which main threads start, with their weights."""
    files = {function.id: function.file for function in profile.functions}
    skipped = {
        id
        for id, file in files.items()
        if not file or file in launchers or file.startswith("<frozen") or file.endswith("runpy.py")
    }
    entries: Counter[str] = Counter()
    has_workers = False
    for thread in profile.threads:
        for position, weight in thread.by_stack.items():
            stack = profile.stacks[position]
            callers = (files[id] for id in stack if id in files and id not in skipped)
            file = next(callers, "")
            if file in TYPED_SOURCES and any(files.get(id) == "<frozen site>" for id in stack):
                continue  # a line of a .pth file
            is_worker = file in TYPED_SOURCES and "multiprocessing/" in next(callers, "")
            has_workers |= is_worker
            if file and not is_worker and not file.endswith(("threading.py", "/site.py")):
                entries[file] += round(weight / profile.weight * 1e9)
    if has_workers:
        del entries["<string>"]  # multiprocessing starts its workers with `python -c`
    return entries


def _distribution(file: str) -> set[tuple[str, str]]:
    """The file's package, and those that were installed with it."""
    if not (package := _package(file)):
        return set()
    folder, name = package
    for record in Path(folder).glob("*.dist-info/RECORD"):
        with contextlib.suppress(BadInput):
            tops = set(re.findall(r"^[^/,\n]+", read_text(record, 8 * MB), re.M))
            if name in tops:
                return {(folder, top) for top in tops}
    return {package}
