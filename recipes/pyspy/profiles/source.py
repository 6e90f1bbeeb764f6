"""The source lines of a function in a profile."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.model import Function, printable

SOURCE_LIMIT = 4 * MB
MAX_LINES = 400
MAX_LINE_LENGTH = 400


@dataclass(frozen=True)
class Excerpt:
    path: Path
    first: int
    """The number of the first line."""
    lines: list[str]
    saved_at: float

    def text_of(self, line: int) -> str:
        """Without its indent. Empty for a line that is not in the excerpt."""
        at = line - self.first
        return self.lines[at].strip() if 0 <= at < len(self.lines) else ""


def read_source(function: Function, root: Path | None = None) -> Excerpt:
    """Raises `BadInput`, in words for the operator, when there is no source to show."""
    if not function.file or function.file.startswith("<") or "\0" in function.file:
        raise BadInput("The profile names no source file for this function.")
    path = _locate(function.file, root or Path())
    lines = re.split(r"\r\n|\r|\n", read_text(path, SOURCE_LIMIT).rstrip())
    if function.line and function.line > len(lines):
        raise BadInput(f"{path} has no line {function.line}.", "It has changed: record again.")
    first, last = _extent(function, lines)
    hottest = max(function.lines, key=function.lines.__getitem__, default=first)
    first = max(first, min(hottest, last) - MAX_LINES // 2)
    shown = lines[first - 1 : min(last, first - 1 + MAX_LINES)]
    shown = [printable(line[:MAX_LINE_LENGTH].expandtabs(4)) for line in shown]
    return Excerpt(path, first, shown, path.stat().st_mtime)


def _locate(file: str, root: Path) -> Path:
    """The file where the profile says, or else the longest end of its path that `root` has."""
    parts = PureWindowsPath(file).parts[-32:]
    for path in (root / file, *(root.joinpath(*parts[n:]) for n in range(1, len(parts)))):
        if os.path.isfile(path):
            return path
    raise BadInput(f"Can't find {file}.", "Open the profile from the folder that has the source.")


def _extent(function: Function, lines: list[str]) -> tuple[int, int]:
    """The first and last line of its `def`; with none to be found, the lines around its samples."""
    name = re.escape(function.name.rpartition(".")[2][:200])
    header = re.compile(rf"\s*+(async\s+def|def|class)\s+{name}\b")
    upwards = range(function.line or len(lines), 0, -1)
    first = next((number for number in upwards if header.match(lines[number - 1])), None)
    sampled = min(max(function.lines, default=function.line or 1), len(lines))
    if first is None:
        return max((function.line or 1) - 3, 1), sampled + 12
    last, margin = first, _indent(lines[first - 1])
    for number, line in enumerate(lines[first:], first + 1):
        if text := line.strip():
            if _indent(line) <= margin and not text.startswith((")", "#")):
                break
            if not text.startswith("#"):
                last = number
    return first, max(last, sampled)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
