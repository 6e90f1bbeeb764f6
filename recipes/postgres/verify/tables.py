"""The figures in a report's Markdown tables, with the query and the quantity that each is of."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from recipes.postgres.verify.figures import Figure, figures
from recipes.postgres.verify.measurements import MEAN, Role
from recipes.postgres.verify.plans import query_id
from recipes.postgres.verify.times import SUMMARY

MAX_COLUMNS = 60
BEFORE = re.compile(r"before|baseline|original|\bold\b|\bpre\b|without|unindexed|前|基线")
AFTER = re.compile(r"after|optimi[sz]ed|\bnew\b|\bpost\b|with ind|indexed|tuned|后")
PHASE = re.compile(f"{BEFORE.pattern}|{AFTER.pattern}")
GAIN = re.compile(r"speed|improv|faster|reduc|gain|sav|change|delta|diff|δ|ratio\b|factor|提|加速")
TIME = re.compile(r"time|\bms\b|exec|durat|latency|\(s\)|耗时|时间")
OTHER = re.compile(
    r"row|buffer|cost|block|size|node|loop|hit|read|page|tuple|scan|tps|transaction|session|cpu|"
    r"i/o|share|\bof\b|estimat|expect|build|creat|\bruns?\b|\bmin\b|\bmax\b|cold|warm|[km]b|行"
)
FILLER = re.compile(r"(?i)faster|slower|less|speed-?up|reduction|\bto\b|[\W_]")


class Cell(NamedTuple):
    subject: str
    """A query's id, MEAN, or nothing if the row has some other name."""
    column: int
    role: Role
    scale: float | None
    figure: Figure


def tables(text: str) -> tuple[list[list[Cell]], str]:
    """The cells of each table, and the text around the tables."""
    found, prose = [], []
    for piped, group in groupby(text.split("\n"), lambda line: "|" in line):
        lines = list(group)
        if not piped or len(lines) < 2:
            prose += [*lines, ""]
            continue
        cells = (re.split(r"(?<!\\)\|", line.strip().strip("|"))[:MAX_COLUMNS] for line in lines)
        grid = [row for row in cells if re.search(r"\w", "".join(row))]
        if grid and sum(map(_is_query, grid[0])) > 1:  # a column for each query
            grid = [list(row) for row in zip_longest(*grid, fillvalue="")]
        found.append(list(_cells(grid)) if grid else [])
    return found, "\n".join(prose)


def _is_query(cell: str) -> bool:
    return bool(re.match(r"(?i)\W{0,8}(?:q|query|查询)[ #_-]{0,3}\d", cell))


def _cells(grid: list[list[str]]) -> Iterator[Cell]:
    titles = [title.lower().replace("_", " ") for title in grid[0]]
    for row in grid[1:]:
        at, subject = _subject(row, titles[0])
        # The first cells of a row may name a measure, or a phase such as "before".
        side = "" if at or subject.startswith("Q") else row[0].lower().replace("_", " ")
        phase = next((c.lower() for c in row[:3] if PHASE.fullmatch(c.strip(" *`").lower())), "")
        for column, (title, cell) in enumerate(zip(titles, row, strict=False)):
            if column <= at or OTHER.search(f"{title} {side}"):
                continue
            written = list(figures(cell[:200]))
            if _has_only_figures(written, cell):
                role = _role(f"{title} {phase}", side)
                for figure, its_role in zip(written, _roles(written, role), strict=True):
                    yield Cell(subject, column, its_role, _scale(title), figure)


def _subject(row: list[str], first_title: str) -> tuple[int, str]:
    for at, cell in enumerate(row[:2]):
        if _is_query(cell):
            return at, query_id(cell) or ""
    if SUMMARY.search(row[0].replace("_", " ")):
        return 0, MEAN
    numbered = re.match(r"\W*(?:q|query|id|no|查询)|\W*#", first_title)
    return 0, (numbered and query_id(row[0])) or ""


def _has_only_figures(written: list[Figure], cell: str) -> bool:
    for figure in reversed(written):
        cell = f"{cell[: figure.span[0]]} {cell[figure.span[1] :]}"
    return bool(written) and not FILLER.sub("", cell)


def _role(title: str, side: str) -> Role:
    before, after = BEFORE.search(title), AFTER.search(title)
    if GAIN.search(title):
        return "gain"
    if "plan" in title or "plan" in side:
        return "time" if TIME.search(f"{title} {side}") else "unknown"
    if bool(before) != bool(after):
        return "before" if before else "after"
    return "time" if TIME.search(title) else "unknown"


def _roles(written: list[Figure], role: Role) -> list[Role]:
    """`4,700 ms → 2 ms` in one cell is before and after."""
    times = [each for each in written if each.kind in ("time", "")]
    if len(times) == 2 and role in ("time", "unknown") and times[1].kind + role != "unknown":
        order: list[Role] = ["before", "after"]
        return [order.pop(0) if each in times else "gain" for each in written]
    return [role if each.kind == "time" or n == 0 else "unknown" for n, each in enumerate(written)]


def _scale(title: str) -> float | None:
    if re.search(r"\bms\b|milli|毫秒", title):
        return 1
    return 1000 if re.search(r"[(\[ ](?:s|secs?|seconds)\b|秒", title) else None
