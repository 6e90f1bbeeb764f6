"""The before-and-after chart and the plan trees of the exported page."""

import contextlib
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import assets
from recipes.core.system.problems import BadInput
from recipes.postgres import deliverables as task
from recipes.postgres.plans import rows
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.plans.units import duration
from recipes.postgres.plans.warnings import node_warnings
from recipes.postgres.sql.workload import parse_queries
from recipes.postgres.verify.plans import plan_files
from recipes.review.export.template import ExportTemplate
from recipes.review.verify.evidence import Evidence

MAX_QUERIES = 50
MAX_LINES = 300
MAX_DEPTH = 14


class Line(NamedTuple):
    depth: int
    title: str
    facts: str
    remarks: list[str]
    time: str
    share: float
    heat: str
    new_index: bool


class Tree(NamedTuple):
    file: str
    headline: str
    lines: list[Line]
    left_out: int = 0
    ms: float | None = None


class Pair(NamedTuple):
    id: str
    title: str
    before: Tree | None
    after: Tree | None

    @property
    def times(self) -> tuple[float | None, float | None]:
        return self.before.ms if self.before else None, self.after.ms if self.after else None


def facts(evidence: Evidence) -> dict[str, Any]:
    before, after = (plan_files(evidence, round) for round in (task.BASELINE, task.OPTIMIZED))
    titles = {}
    with contextlib.suppress(BadInput):
        titles = {query.id: query.title for query in parse_queries(evidence.input(task.QUERY_FILE))}
    pairs = []
    for id in list(before | after)[:MAX_QUERIES]:
        old, new = (_read(evidence, files.get(id)) for files in (before, after))
        old_indexes = {node.index_name for node in old.nodes} if isinstance(old, Plan) else None
        trees = _tree(before.get(id), old, None), _tree(after.get(id), new, old_indexes)
        pairs.append(Pair(id, titles.get(id, ""), *trees))
    both = [(old, new) for old, new in (each.times for each in pairs) if old and new]
    return {
        "pairs": pairs,
        "mean": tuple(map(fmean, zip(*both, strict=True))),
        "longest": max((ms or 0 for pair in pairs for ms in pair.times), default=0),
        "ddl": (evidence.text(task.INDEX_DDL) or "")[:20_000].strip(),
        "duration": duration,
        "change": change,
    }


def change(before: float, after: float) -> str:
    ratio = max(before, after) / min(before, after)
    if ratio < 1.05:
        return "no change"
    return f"{ratio:,.{1 if ratio < 10 else 0}f}× {'faster' if after < before else 'slower'}"


def _read(evidence: Evidence, name: str | None) -> Plan | str:
    """The plan, or why there is none."""
    try:
        return parse_plan(evidence.text(name) or "") if name else ""
    except BadInput as problem:
        return problem.cause


def _tree(file: str | None, plan: Plan | str, old_indexes: set[str | None] | None) -> Tree | None:
    if file is None:
        return None
    if isinstance(plan, str):
        return Tree(file, plan, [])
    remarks = node_warnings(plan)
    lines = []
    for node, guides, *_ in islice(rows.tree_rows(plan, {}), MAX_LINES):
        share = plan.share(node) or 0
        notes = [remark.text for remark in remarks.get(node, ())]
        time = "" if node.exclusive_ms is None else duration(node.exclusive_ms)
        heat = "hot" if share >= rows.HOT else "warm" if share >= rows.WARM else "cool"
        index, depth = node.index_name, min(len(guides) // 2, MAX_DEPTH)
        new = bool(index) and old_indexes is not None and index not in old_indexes
        lines.append(Line(depth, rows.title(node), rows.facts(node), notes, time, share, heat, new))
    left_out = len(plan.nodes) - len(lines)
    return Tree(file, rows.headline(plan), lines, left_out, plan.execution_time_ms)


TEMPLATE = ExportTemplate(assets.path("templates/postgres.html"), facts)
