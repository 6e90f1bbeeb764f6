"""Joining the lines that a terminal or a mail program broke at its width."""

import re
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len

from recipes.postgres.plans.formats.text_format import QUOTED, ROW_COUNT, SUBPLAN, SUMMARY

WIDTHS = range(30, 500)
MAX_LOST_SPACES = 2  # copying from a terminal often drops the spaces at the end of a row
OF_A_PLAN = re.compile(r'\(cost=|\(actual |->  |": |: \(')
JSON_FIELD = re.compile(r'[ |│║]*+"[A-Z][\w /-]*+": ')
JSON_START = re.compile(r'"[A-Z][\w /-]*+"+: |[\[\]{}]++,?[ +↵|│║]*+$')
DETAIL = re.compile(r"[A-Z][\w /-]{1,40}:(?: |$)")
TOP_NODE = re.compile(r"[A-Z][a-z]+[^()]*  \((?:cost=|actual )")
RULE = re.compile(r"[-+=─-╿]{4}")
FRAME = " \t|│║"
RIGHT_EDGES = tuple("|│║+↵.…┐┘┤╗╝╣╢")


class Joined(NamedTuple):
    text: str
    certain: bool
    """Whether a line was broken where EXPLAIN never ends one."""


def join_broken_lines(text: str) -> Joined | None:
    """None if no line looks broken."""
    lines = text.split("\n")
    own = list(filter(OF_A_PLAN.search, lines))
    if own and all(line.startswith(">") for line in own):
        return join_broken_lines(re.sub(r"(?m)^(?:> ?)+", "", text))
    width = max(map(_width, own), default=0)
    if width not in WIDTHS:
        return None
    if all(line.endswith(RIGHT_EDGES) for line in own if _width(line) == width):
        return None  # the width is that of psql's frame
    # Every row of the plan may have lost a space, but the rule under the heading has none to lose.
    rules = (len(line) for line in lines if RULE.match(line))
    width = max([width, *(each for each in rules if each <= width + MAX_LOST_SPACES)])
    breaks = _breaks(lines, width)
    if not breaks:
        return None
    between_words = any(
        width - _width(lines[at]) > MAX_LOST_SPACES and OF_A_PLAN.search(lines[at]) for at in breaks
    )
    pieces = []
    for at, line in enumerate(lines):
        if at not in breaks:
            pieces += [line, "\n"]
        elif between_words:
            pieces += [line.rstrip(" "), " "]
        else:
            lost = width - _width(line) if lines[at + 1][0].isascii() else 0
            pieces += [line, " " * lost if lost <= MAX_LOST_SPACES else "\n"]
    return Joined("".join(pieces[:-1]), any(_is_unfinished(lines[at]) for at in breaks))


def _width(line: str) -> int:
    line = line.expandtabs()
    return len(line) if line.isascii() else cell_len(line)


def _breaks(lines: list[str], width: int) -> set[int]:
    """The lines that had no room for the next word, and whose next line starts nothing new."""
    breaks: set[int] = set()
    first = ""
    for at, (line, following) in enumerate(pairwise(lines)):
        if at - 1 not in breaks or not first.strip():
            first = first + line if at - 1 in breaks else line
        room = width - _width(line)
        word = following.lstrip().partition(" ")[0]
        is_full = line and following and 0 <= room < len(word) + MAX_LOST_SPACES
        if is_full and (not first.strip() or not _starts_a_line(following, first)):
            breaks.add(at)
    return breaks


def _starts_a_line(line: str, above: str) -> bool:
    content = line.lstrip(FRAME)
    indent, indent_above = len(line) - len(content), len(above) - len(above.lstrip(FRAME))
    if RULE.match(content):
        return not RULE.match(above.lstrip(FRAME))
    if JSON_START.match(content):
        return indent >= indent_above - 2
    content = content.lstrip("\"'").rstrip(FRAME)
    if content.startswith("->  ") or SUMMARY.match(content):
        return True
    if ROW_COUNT.fullmatch(content) and content[-2].isalpha():
        return True
    if SUBPLAN.fullmatch(content):
        return indent > 1
    if DETAIL.match(content):
        return indent >= indent_above - 2  # a worker's own lines are two further in
    return bool(TOP_NODE.match(content)) and "->" not in above


def _is_unfinished(line: str) -> bool:
    if JSON_FIELD.match(line):
        return line.replace('\\"', "").count('"') % 2 == 1
    bare = QUOTED.sub("", line)
    in_literal = "'" in bare  # which may have line breaks of its own
    return bool(OF_A_PLAN.search(bare)) and not in_literal and bare.count("(") > bare.count(")")
