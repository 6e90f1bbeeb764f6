"""The comparison report."""

import re
from collections.abc import Sequence
from statistics import mean

from recipes.postgres import deliverables as task
from recipes.postgres.steps.support.comparison import Change, Comparison
from recipes.postgres.steps.support.load import Window

ANALYSIS_HEADING = "## Reading the dashboard"
SCREENSHOTS_HEADING = "## Screenshots"
CAPTIONS = {
    task.PLAN_Q1: "the plan of Q1 before",
    task.PLAN_AFTER: "an improved plan after",
    task.INDEXES_BEFORE: "the indexes before",
    task.INDEXES_AFTER: "the indexes after",
    task.ACTIVITY_BEFORE: "the dashboard before",
    task.ACTIVITY_AFTER: "the dashboard after",
}


def compose(comparison: Comparison, analysis: str, screenshots: Sequence[str]) -> str:
    changes = comparison.changes
    before, after = mean(c.before_ms for c in changes), mean(c.after_ms for c in changes)
    gain = 1 - after / before if before else 0.0
    lines = [
        "# Slow queries, before and after indexing",
        "",
        f"The mean execution time went from {before:.1f} ms to {after:.1f} ms, "
        f"a speedup of {gain:.2%}.",
        "",
        "| query_id | before execution_time_ms | after execution_time_ms | speedup |",
        "| --- | ---: | ---: | ---: |",
        *(
            f"| {c.query.id} | {c.before_ms:.3f} | {c.after_ms:.3f} | {c.gain:.2%} |"
            for c in changes
        ),
        "",
        "## What changed in the plans",
        "",
        *map(_node_change, changes),
        "",
        ANALYSIS_HEADING,
        "",
        analysis.strip(),
        "",
        SCREENSHOTS_HEADING,
        "",
        *(f"- [{name}]({name}): {CAPTIONS[name]}" for name in CAPTIONS if name in screenshots),
    ]
    return "\n".join(lines) + "\n"


def analysis_in(report: str) -> str:
    found = re.search(
        rf"^{ANALYSIS_HEADING}\s*$(.*?)(?=^{SCREENSHOTS_HEADING}\s*$|\Z)", report, re.M | re.S
    )
    return found[1].strip() if found else ""


def _code(text: str) -> str:
    """A name from the user's schema, so that Markdown leaves it alone."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def _node_change(change: Change) -> str:
    worst = change.before.bottleneck or change.before.root
    was = _code(worst.label)
    if worst.table and not worst.relation:
        was += f" over {_code(worst.table)}"
    now = ", ".join(dict.fromkeys(_code(node.label) for node in change.new_scans))
    result = f"now it uses {now}" if now else "it uses no new index"
    return f"- {change.query.id}: most of the time went to {was}; {result}."


def _rounded(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:.1f}"


def rate_summary(before: Window | None, after: Window | None) -> str:
    """What the two dashboards draw, for the operator to write from."""
    if not (before and after):
        return ""
    charts = {"transactions": "transactions", "tuples out": "tuples", "block I/O": "blocks"}
    changes = (
        f"{chart} " + " → ".join(_rounded(getattr(w, name) / w.seconds) for w in (before, after))
        for chart, name in charts.items()
    )
    return f"\nEach second: {'; '.join(changes)}."


def generated_analysis(before: Window | None, after: Window | None) -> str:
    """A paragraph on the two dashboards, from the counters that they draw."""
    if not (before and after):
        return (
            "The console did not observe both dashboard windows, so it has no figures for them. "
            f"Compare {task.ACTIVITY_BEFORE} (before) with {task.ACTIVITY_AFTER} (after)."
        )

    def rate(chart: str, unit: str, old: int, new: int) -> str:
        was, now = old / before.seconds, new / after.seconds
        trend = "rose" if now > was * 1.1 else "fell" if now < was * 0.9 else "stayed level,"
        return f"{chart} {trend} from {_rounded(was)} to {_rounded(now)} {unit} a second."

    def each(window: Window) -> str:
        if not window.queries:
            return "no query finished"
        return (
            f"{window.queries:,} queries finished, in {window.mean_ms:,.1f} ms and with "
            f"{window.tuples // window.queries:,} tuples read on average"
        )

    return " ".join(
        [
            f"The same load ran for {before.seconds:.0f} s before the indexes "
            f"({task.ACTIVITY_BEFORE}) and {after.seconds:.0f} s after ({task.ACTIVITY_AFTER}).",
            rate("The transactions curve", "transactions", before.transactions, after.transactions),
            rate("Tuples out", "tuples", before.tuples, after.tuples),
            rate("Block I/O", "reads and hits", before.blocks, after.blocks),
            f"Before, {each(before)}; after, {each(after)}.",
        ]
    )
