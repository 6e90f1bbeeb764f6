"""What the learner is told about an answer."""

from collections.abc import Iterable

from recipes.postgres.diagnosis.model import Cause, Diagnosis
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.units import counted, size
from recipes.postgres.practice.target import Comparison, Target, time_ms, work
from recipes.review.practice.model import Outcome


def passed(
    target: Target, measured: Comparison, reference: Comparison | None, indexes: Iterable[str]
) -> Outcome:
    details = []
    if reference:
        details.append(f"The reference fix: {target.describe(reference.after)}.")
    used = {node.index_name for node in measured.after.nodes}
    if unused := [name for name in indexes if name not in used]:
        details.append(
            f"The plan doesn't use {', '.join(unused)}. An unused index only slows writes."
        )
    headline = f"Solved: {measured.speedup:,.0f}× faster. {_change(target, measured)}"
    return _measured(None, headline, details, target, measured)


def too_slow(target: Target, measured: Comparison, diagnosis: Diagnosis | None) -> Outcome:
    if target.reads_little(measured.after):
        headline = f"Only {measured.speedup:.1f}× faster, and the target is {target.speedup}×."
    else:
        read = f"{work(measured.after, target.unit):,} {target.unit}"
        headline = f"It reads {read}, and the target is at most {target.work:,}."
    details = [diagnosis.full_text if diagnosis else _change(target, measured)]
    cause = diagnosis.cause if diagnosis and diagnosis.cause is not Cause.UNKNOWN else None
    if cause is None:
        details.append(_slowest_node(measured.after))
    return _measured("too_slow", headline, details, target, measured, cause)


def too_large(target: Target, measured: Comparison) -> Outcome:
    taken, allowed = (
        size((each or 0) / 1024) for each in (measured.index_bytes, target.index_bytes)
    )
    headline = f"Fast enough, but with {taken} of index, and {allowed} is allowed."
    details = ["How many of the rows in your index can this query ever return?"]
    return _measured("too_large", headline, details, target, measured)


def hard_coded(difference: str) -> Outcome:
    return Outcome(
        "hard_coded",
        "Your query is right only for the rows that the tables hold now.",
        (f"It was also run on other data in the same tables. {difference}",),
    )


def no_index_claimed(target: Target, reference: Comparison | None) -> Outcome:
    if reference is None:
        return Outcome(None, "Right: no index helps this query.")
    return Outcome(
        "fix_exists",
        "This query can be made faster.",
        (
            f"The reference fix takes it from {target.describe(reference.before)} to "
            f"{target.describe(reference.after)}. It may be an index, statistics or a rewrite.",
        ),
    )


def _change(target: Target, measured: Comparison) -> str:
    return f"{target.describe(measured.before)} → {target.describe(measured.after)}."


def _slowest_node(plan: Plan) -> str:
    node = plan.bottleneck or plan.root
    text = f"The slowest node is {node.label}, which returns {counted(node.rows_kept or 0, 'row')}"
    if node.rows_discarded:
        text += f" and throws {node.rows_discarded:,} away"
    if node.relation and node.buffers:
        text += f", from {node.buffers:,} pages"
    return f"{text}."


def _measured(
    reason: str | None,
    headline: str,
    details: list[str],
    target: Target,
    measured: Comparison,
    cause: str | None = None,
) -> Outcome:
    figures = {
        "before_ms": time_ms(measured.before),
        "after_ms": time_ms(measured.after),
        "speedup": round(measured.speedup, 2),
        target.unit: work(measured.after, target.unit),
        "index_bytes": measured.index_bytes,
    }
    return Outcome(
        reason, headline, tuple(details), cause, figures=figures, evidence=measured.after
    )
