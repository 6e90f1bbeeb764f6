"""Collapsed stacks: `main;load;parse 12`, as py-spy's raw format and stackcollapse write them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from recipes.core.system.text import counted
from recipes.pyspy.profiles.formats.builder import ProfileBuilder, Unreadable, check_depth
from recipes.pyspy.profiles.formats.frame_names import split_frame, split_thread
from recipes.pyspy.profiles.model import Profile

LINE_LIMIT = 8_000_000
TWO_COUNTS = "Every line has two counts, which are read as before and after."

_LINE = re.compile(rf"[^\r\n]{{1,{LINE_LIMIT + 1}}}")
_COUNT = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,2})?")
# Text that is no profile is refused after this many lines, however long it is.
_MAX_SKIPPED = 1000

Row = tuple[str, float]


def parse_collapsed(text: str) -> Profile:
    lines = _Lines(text)
    if not _has_two_counts(lines):
        return _profile(lines, lines)
    before = _profile(filter(None, (_split_count(rest) for rest, _ in lines)), lines)
    after = _profile(((rest[: _last_gap(rest)].rstrip(), count) for rest, count in lines), lines)
    return replace(before, after=replace(after, notes=()), notes=[TWO_COUNTS, *before.notes])


class _Lines:
    """Each line as its last count and what stands before that."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.skipped = 0
        self.ends_midline = not text.endswith(("\n", "\r"))

    def __iter__(self) -> Iterator[Row]:
        read = self.skipped = 0
        for match in _LINE.finditer(self._text):
            if match.end() - match.start() > LINE_LIMIT:
                raise Unreadable(f"has a line longer than the limit of {LINE_LIMIT:,} characters")
            line = match[0].rstrip()
            if not line or line.startswith(("#", "//")):
                continue
            if row := _split_count(line):
                read += 1
                yield row
                continue
            if read and match.end() == len(self._text) and (";" in line or " (" in line):
                raise Unreadable("is truncated: its last stack has no count")
            self.skipped += 1
            if self.skipped > read + _MAX_SKIPPED:
                break
        if not read or self.skipped > read:
            raise Unreadable(
                "is neither a speedscope profile nor collapsed stacks (`main;work 12`)",
                "Record one with `py-spy record --format speedscope`.",
            )


def _last_gap(line: str) -> int:
    return max(line.rfind(" "), line.rfind("\t"))


def _split_count(line: str) -> Row | None:
    cut = _last_gap(line)
    if cut < 0 or not _COUNT.fullmatch(line, cut + 1):
        return None
    return line[:cut].rstrip(), float(line[cut + 1 :])


def _has_two_counts(lines: _Lines) -> bool:
    """As difffolded.pl writes. One line alone may as well have a name that ends in a number."""
    doubles = 0
    rows = iter(lines)
    for rest, _ in rows:
        if not _split_count(rest):
            if doubles > 2 and ";" in rest and next(rows, None) is None and lines.ends_midline:
                raise Unreadable("is truncated: its last stack has one count, and the others two")
            return False
        doubles += 1
    return doubles > 1


def _profile(rows: Iterable[Row], lines: _Lines) -> Profile:
    builder = ProfileBuilder()
    frame_of = cache(lambda name: builder.add_frame(*split_frame(name.strip())))
    numbers: dict[str, int] = {}
    threads: dict[str, tuple[list[int], list[float]]] = {}
    for text, count in rows:
        thread, stack = split_thread(text.lstrip())
        if (number := numbers.get(stack)) is None:
            check_depth(stack.count(";") + 1)
            (number,) = builder.add_frames([[frame_of(name) for name in stack.split(";") if name]])
            numbers[stack] = number
        samples, weights = threads.get(thread) or threads.setdefault(thread, ([], []))
        samples.append(number)
        weights.append(count)
    if lines.skipped:
        builder.notes.append(f"Skipped {counted(lines.skipped, 'line')} with no count at the end.")
    unnamed = "All threads" if len(threads) == 1 else "Other threads"
    for index, (name, (samples, weights)) in enumerate(threads.items()):
        builder.add_thread(name or unnamed, index, samples, weights)
    total = sum(sum(weights) for _, weights in threads.values())
    return builder.profile("samples", round(total), timed=False)
