"""The tables of times: they are the plans' times, and no query got slower."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from recipes.postgres.deliverables import BASELINE, OPTIMIZED, Round
from recipes.postgres.verify.entries import queries_without_index
from recipes.postgres.verify.figures import figures, format_number
from recipes.postgres.verify.plan_summary import PlanSummary
from recipes.postgres.verify.plans import pairs, plan_files, plan_summaries, query_id
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

SUMMARY = re.compile(r"(?i)\b(?:avg|average|mean|median|total|overall|sum|all)\b|平均|合计|总计")
HEADER = re.compile(r"(?i)[,;\t|]\W{0,9}exec|^\W{0,9}exec[^,;\t|]{0,30}[,;\t|]\W{0,9}\w")
MAX_ROWS = 5000
NOISE = 1.05
SAME_PLAN_NOISE = 3  # how much an unchanged plan's time can vary on a busy machine


class Row(NamedTuple):
    label: str
    execution: str
    planning: str


def rows(evidence: Evidence, round: Round) -> list[Row] | None:
    """None if there is no such table: the checklist says what is wrong with its header."""
    lines = (evidence.text(round.times) or "").replace("\0", "").split("\n", MAX_ROWS)[:MAX_ROWS]
    if (start := next((n for n, line in enumerate(lines) if HEADER.search(line)), None)) is None:
        return None
    delimiter = max(",;\t|", key=lines[start].count)
    try:
        header, *body = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        return None
    columns = [
        next((n for n, title in enumerate(header) if word in title.lower()), default)
        for word, default in (("query", 0), ("exec", 1), ("plan", len(header)))
    ]
    return [
        Row(*(cells[n].strip() if n < len(cells) else "" for n in columns))
        for cells in body
        if len(cells) > 1 and cells != header and not cells[0].startswith("#")
    ]


def from_plans(evidence: Evidence) -> Iterator[Flaw]:
    for round in (BASELINE, OPTIMIZED):
        plans, files = plan_summaries(evidence, round), plan_files(evidence, round)
        if not plans or (table := rows(evidence, round)) is None:
            continue
        times = [plan.execution_ms for plan in plans.values()]
        for row in table:
            id = query_id(row.label)
            if id in plans:
                yield from (Flaw(round.times, fault) for fault in _faults(id, row, plans[id]))
            elif id not in files and (time := next(figures(row.execution), None)):
                problem = f"Its row {row.label[:40]!r} has a time, but no plan to show for it."
                if SUMMARY.search(row.label):
                    if time.matches(fmean(times)):  # which leaves the grader's mean as it is
                        continue
                    problem = (
                        f"The grader takes its row {row.label[:40]!r} for a query, which changes "
                        "the mean that the speed-up comes from. Remove the row."
                    )
                yield Flaw(round.times, problem)
        counts = Counter(query_id(row.label) for row in table)
        if missing := [id for id in plans if not counts[id]]:
            yield Flaw(round.times, f"It leaves out {listed(missing)}, though there is a plan.")
        if repeated := [id for id in plans if counts[id] > 1]:
            yield Flaw(round.times, f"It lists {listed(repeated)} more than once.")


def _faults(id: str, row: Row, plan: PlanSummary) -> Iterator[str]:
    for what, cell, value in (
        ("execution", row.execution, plan.execution_ms),
        ("planning", row.planning, plan.planning_ms),
    ):
        if value is None or (what == "planning" and not cell):
            continue
        written = next(figures(cell), None)
        if not written or written.bound or cell.startswith("-") or not written.matches(value):
            yield (
                f"It gives {id} the {what} time {cell[:40] or 'of nothing'}, "
                f"but {plan.file} has {format_number(value)} ms."
            )
            return


def none_slower(evidence: Evidence) -> Iterator[Flaw]:
    without_index = queries_without_index(evidence)
    for id, (before, after) in pairs(evidence).items():
        allowed = SAME_PLAN_NOISE if id in without_index and before.shape == after.shape else NOISE
        if after.execution_ms > before.execution_ms * allowed + 0.5:
            yield Flaw(
                after.file,
                f"{id} got slower, from {format_number(before.execution_ms)} ms to "
                f"{format_number(after.execution_ms)} ms. The grader sees only the mean.",
            )
