"""The report: its figures are those of the plans, and its screenshots are there."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from recipes.postgres import deliverables as task
from recipes.postgres.verify.figures import Figure, figures
from recipes.postgres.verify.measurements import MEAN, Measurement, Measurements, Role
from recipes.postgres.verify.plans import pairs, query_id
from recipes.postgres.verify.times import SUMMARY
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

LIMIT = 200_000
GRADED_LENGTH = 350
GRADED_SCREENSHOTS = 3
# The task's own figures, which a report may quote: a speed-up of 50%, and queries over 2 s.
THRESHOLDS = {"percent": (50,), "time": (2000,)}

QUERY = re.compile(r"(?i)(?<![a-z0-9_/])(?:q|query ?)(\d{1,6})(?![\d_]|\.json)")
ABOUT_SPEED = re.compile(
    r"(?i)speed|faster|quicker|improv|reduc|execution|run ?time|latency|took|takes|"
    r"\bfrom\b.{1,40}\bto\b|→|->|提速|耗时|执行时间"
)
ABOUT_OTHER_THINGS = re.compile(
    r"(?i)transaction|tuple|\btps\b|cpu|block|i/o|dashboard|load|session|buffer|cache|curve|chart|"
    r"\brows?\b|\bcost|built|build|creat|insert|writ|\bsize|disk|memory|estimat|expect|would|"
    r"could|target|requir|threshold|\bruns\b|\bjit\b|window|observ|view_|timeout|曲线|事务"
)
SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[。；]|\n\s*\n|\n(?=\s*(?:[-*+#>|]|\d+\.) )")
CODE = re.compile(r"(?s)```.*?(?:```|\Z)")

# For reading Markdown tables.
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


def _tables(text: str) -> tuple[list[list[Cell]], str]:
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


def claims_match_plans(evidence: Evidence) -> Iterator[Flaw]:
    text = (evidence.text(task.REPORT) or "")[:LIMIT]
    if not text or not (plans := pairs(evidence)):
        return
    measured = Measurements(plans)
    found, prose = _tables(text)
    faults = [fault for cells in found for fault in _table_faults(cells, measured)]
    for sentence in SENTENCE_END.split(CODE.sub("", prose)):
        faults += _sentence_faults(sentence[:2000], measured)
    if not faults and len(text) >= GRADED_LENGTH:
        written = list({(e.values, e.scale): e for e in figures(text)}.values())
        if left_out := [id for id, each in measured.queries.items() if not each.is_in(written)]:
            faults.append(f"It does not give the times of {listed(left_out, 5)}.")
    yield from (Flaw(task.REPORT, fault) for fault in faults)


def _table_faults(cells: list[Cell], measured: Measurements) -> Iterator[str]:
    """A column under an unknown title is checked only if most of it is measured figures."""
    columns: dict[int, list[tuple[Cell, bool]]] = {}
    for cell in cells:
        if candidates := measured.about(cell.subject, not cell.subject):
            right = any(each.allows(cell.figure, cell.role, cell.scale) for each in candidates)
            columns.setdefault(cell.column, []).append((cell, right))
    reported = set()
    for column in columns.values():
        mostly_right = 2 * sum(right for _, right in column) > len(column)
        for cell, right in column:
            sure = cell.role != "unknown" and cell.subject
            if not right and (sure or mostly_right) and cell.subject not in reported:
                reported.add(cell.subject)
                measurement = next(iter(measured.about(cell.subject, False)), None)
                yield _fault("Its table", cell.figure, cell.role, measurement)


def _sentence_faults(sentence: str, measured: Measurements) -> Iterator[str]:
    if not ABOUT_SPEED.search(sentence) or ABOUT_OTHER_THINGS.search(sentence):
        return
    claims = [
        figure
        for figure in figures(sentence)
        if figure.kind
        and not figure.matches_any(THRESHOLDS.get(figure.kind, ()))
        and not re.match(r"(?i)\s*(?:of|in)\b|\s*(?:per|each)\b", sentence[figure.span[1] :])
        and not (figure.kind == "factor" and "times" in figure.text and "faster" not in sentence)
    ]
    named = [f"Q{int(number)}" for number in dict.fromkeys(QUERY.findall(sentence))]
    if any(id not in measured.queries for id in named):
        return
    is_summary = bool(SUMMARY.search(re.sub(r"(?i)\ball\b", "", sentence)))
    one_query = len(named) == 1 and not is_summary
    for figure in claims:
        alone = sum(each.kind == figure.kind for each in claims) <= 1 + (figure.kind == "time")
        if one_query and alone:
            candidates = [measured.queries[named[0]]]
        elif is_summary and alone and not named and not re.search(r"(?i)\b(best|worst)", sentence):
            candidates = measured.summaries
        else:
            candidates = [*measured.summaries, *measured.queries.values()]
        if not any(measurement.allows(figure, "unknown", None) for measurement in candidates):
            summary = measured.summaries[0] if is_summary else None
            measurement = measured.queries[named[0]] if one_query else summary
            yield _fault("Its text", figure, "unknown", measurement)
            return


def _fault(where: str, figure: Figure, role: Role, measurement: Measurement | None) -> str:
    what = {"before": " before", "after": " after"}.get(role, "")
    claim = f"{where} gives {figure.text}"
    if measurement is None:
        return f"{claim}{what}, which follows from none of the plans."
    return f"{claim} for {measurement.name}{what}, but by the plans {measurement}."


def screenshot_names(evidence: Evidence) -> list[str]:
    return [name for name in evidence.names() if re.fullmatch(r"(?i)view_.*\.png", name)]


def citations(evidence: Evidence) -> Iterator[Flaw]:
    text = (evidence.text(task.REPORT) or "")[:LIMIT].replace("\\_", "_")
    cited = list(re.finditer(r"view_(\d{1,6})(?:([\w-]{1,100}\.png)\b)?", text, re.A))
    existing = screenshot_names(evidence)
    numbers = {int(found[1]) for name in existing if (found := re.match(r"view_(\d+)", name))}
    # Some cite a screenshot by its number alone.
    missing = [c[0] for c in cited if (c[0] not in existing if c[2] else int(c[1]) not in numbers)]
    if missing:
        yield Flaw(task.REPORT, f"It cites what is not in results/: {listed(missing)}.")
    distinct = len({int(each[1]) for each in cited})
    if distinct < GRADED_SCREENSHOTS <= len(cited):
        problem = f"It cites only {distinct} of the screenshots; the grader counts {len(cited)}."
        yield Flaw(task.REPORT, problem)
