"""Collapsed stacks: `main;load;parse 12`, as py-spy's raw format and stackcollapse write them."""

import re
from functools import cache

from recipes.pyspy.profiles.formats.builder import ProfileBuilder, Unreadable, check_depth
from recipes.pyspy.profiles.model import Profile, counted

LINE_LIMIT = 8_000_000

_LINE = re.compile(rf"[^\r\n]{{1,{LINE_LIMIT + 1}}}")
_COUNT = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,2})?")
_FILE_AND_LINE = re.compile(r"(.+):([0-9]{1,9})")
_FILE_ALONE = re.compile(r".+\.(py[wx]?|so[.0-9]*)|<.+>")
# Text that is no profile is refused after this many lines, however long it is.
_MAX_SKIPPED = 1000


def parse_collapsed(text: str) -> Profile:
    builder = ProfileBuilder()
    frame_of = cache(lambda name: builder.add_frame(*split_frame(name.strip())))
    numbers: dict[str, int] = {}
    samples: list[int] = []
    weights: list[float] = []
    skipped = 0
    for match in _LINE.finditer(text):
        if match.end() - match.start() > LINE_LIMIT:
            raise Unreadable(f"has a line longer than the limit of {LINE_LIMIT:,} characters")
        line = match[0].rstrip()
        if not line or line.startswith(("#", "//")):
            continue
        cut = max(line.rfind(" "), line.rfind("\t"))
        if cut < 0 or not _COUNT.fullmatch(line, cut + 1):
            if samples and match.end() == len(text) and (";" in line or " (" in line):
                raise Unreadable("is truncated: its last stack has no count")
            skipped += 1
            if skipped > len(samples) + _MAX_SKIPPED:
                break
            continue
        stack = line[:cut].strip()
        if (number := numbers.get(stack)) is None:
            check_depth(stack.count(";") + 1)
            (number,) = builder.add_frames([[frame_of(name) for name in stack.split(";") if name]])
            numbers[stack] = number
        samples.append(number)
        weights.append(float(line[cut + 1 :]))
    if not samples or skipped > len(samples):
        raise Unreadable(
            "is neither a speedscope profile nor collapsed stacks (`main;work 12`)",
            "Record one with `py-spy record --format speedscope`.",
        )
    if skipped:
        builder.notes.append(f"Skipped {counted(skipped, 'line')} with no count at the end.")
    builder.add_thread("All threads", 0, samples, weights)
    return builder.profile("samples", round(sum(weights)), timed=False)


def split_frame(text: str) -> tuple[str, str, int | None]:
    """The name, file and line of `name (file:line)`. Either may have parentheses of its own."""
    if not text.endswith(")") or " (" not in text:
        return text, "", None
    cut = _last_group(text)
    name, place = text[:cut], text[cut + 2 : -1]
    if found := _FILE_AND_LINE.fullmatch(place):
        return name, found[1], int(found[2])
    return (name, place, None) if _FILE_ALONE.fullmatch(place) else (text, "", None)


def _last_group(text: str) -> int:
    """Where the ` (` that the final `)` closes is; the first one when they don't pair up."""
    end, unopened = len(text), 0
    while (cut := text.rfind(" (", 0, end)) >= 0:
        unopened += text.count(")", cut, end) - text.count("(", cut, end)
        if unopened <= 0:
            return cut
        end = cut
    return text.find(" (")
