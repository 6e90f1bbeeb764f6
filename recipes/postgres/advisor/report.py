"""Formats the advice as text, as a migration and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from recipes.postgres.advisor.advice import Advice, Candidate, Effect, QueryAdvice
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.model import Node
from recipes.postgres.plans.units import count, counted, duration, printable, size

MAX_LISTED = 8


def apply_question(database: str, picked: Sequence[Candidate], advice: Advice | None) -> str:
    blocking = sorted({each.table for each in picked if not each.concurrent})
    total = megabytes(sum(each.size_bytes or 0 for each in picked))
    lines = [
        f"Create {indexes(len(picked))} ({total}) in {database}?",
        f"Writes to {', '.join(blocking)} wait meanwhile."
        if blocking
        else "They are built concurrently, so writes go on.",
    ]
    if advice and advice.estimated:
        lines.append("! Their effect is an estimate: none was built or timed.")
    elif not advice or set(picked) != set(advice.indexes):
        lines.append("! This is not the advised set, so it was not proved as a whole.")
    names = [shortened(each.summary, 70) for each in picked]
    if len(names) > MAX_LISTED:
        names[MAX_LISTED - 1 :] = [f"and {len(names) - MAX_LISTED + 1} more"]
    return "\n".join([*lines, "", *names])


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def indexes(number: int) -> str:
    return f"{number} {'index' if number == 1 else 'indexes'}"


def megabytes(size_bytes: int | None) -> str:
    return "" if size_bytes is None else size(size_bytes / 1024)


def factor(speedup: float) -> str:
    return f"{speedup:,.0f}×" if speedup >= 10 else f"{speedup:.1f}×"


def change(effect: Effect) -> str:
    """Such as "Q1 50.7 ms → 0.050 ms"."""
    if effect.measured:
        return f"{effect.query} {duration(effect.before)} → {duration(effect.after)}"
    return f"{effect.query} estimated cost {count(effect.before)} → {count(effect.after)}"


def figures(query: QueryAdvice) -> tuple[str, str, str]:
    """Before, after and the speed-up. An estimate is a planner's cost, and is marked with ~."""
    if query.basis == "estimated":
        costs = (query.before_cost, query.after_cost)
        before, after = ("" if cost is None else f"~{count(cost)}" for cost in costs)
    else:
        before, after = (
            "" if ms is None else duration(ms) for ms in (query.before_ms, query.after_ms)
        )
    bound = ">" if query.timed_out else ""
    sign = "~" if query.basis == "estimated" else bound
    gain = sign + factor(query.effect.speedup) if query.effect and query.indexes else ""
    return bound + before, after, gain


def fault(query: QueryAdvice) -> str:
    if not (node := query.fault):
        return ""
    if node.exclusive_ms is None:
        return f"Costliest node, by the planner's estimate: {node.label}."
    discarded = f", discarding {counted(node.rows_discarded, 'row')}" if node.rows_discarded else ""
    loops = f" in {counted(node.loops or 0, 'loop')}" if (node.loops or 0) > node.processes else ""
    return f"At fault: {node.label}, {duration(node.exclusive_ms)}{loops}{discarded}."


def fixed_by(query: QueryAdvice) -> str:
    names = ", ".join(index.name for index in query.indexes)
    return f"Fixed by {names}." if names else ""


def headline(advice: Advice) -> str:
    if not advice.indexes or advice.speedup is None:
        return "No index to advise."
    measured = any(query.basis == "measured" for query in advice.queries)
    total = f"{_size(advice, advice.size_bytes)} (budget {megabytes(advice.budget_bytes)})"
    gain = f"{factor(advice.speedup)} {'faster' if measured else 'lower estimated cost'}"
    return f"{indexes(len(advice.indexes))}, {total}: {gain} (geometric mean){on_sample(advice)}"


def on_sample(advice: Advice) -> str:
    copy = advice.copy
    return f", on a sample of {copy.sample_percent:.2g}%" if copy and copy.sampled else ""


def _size(advice: Advice, size_bytes: int | None) -> str:
    return f"about {megabytes(size_bytes)}" if advice.estimated else megabytes(size_bytes)


def ranked(advice: Advice) -> list[QueryAdvice]:
    return sorted(
        advice.queries, key=lambda each: (-(each.before_ms or 0), -(each.before_cost or 0))
    )


def statements(chosen: Sequence[Candidate]) -> list[str]:
    return [index.ddl for index in chosen] + sorted({each.analyze for each in chosen} - {""})


def migration(advice: Advice, ticked: Sequence[Candidate] | None = None) -> str:
    """A script for psql, with the evidence in its comments."""
    notes = [headline(advice)]
    chosen = advice.indexes if ticked is None else ticked
    if set(chosen) != set(advice.indexes):
        notes.append("! These figures are the advised set's. The statements are those you ticked.")
    if advice.estimated:
        notes.append("All figures are estimates: nothing was built or run.")
    if any(query.basis == "estimated" for query in advice.queries):
        notes.append("A figure with ~ is the planner's estimated cost, not a time.")
    notes += [f"! {warning}" for warning in advice.warnings]
    for query in ranked(advice):
        before, after, gain = figures(query)
        times = " → ".join(filter(None, (before, after)))
        details = [f"{times}, {gain}" if gain else times, fault(query), fixed_by(query), query.note]
        notes += ["", f"{query.id}  {query.title}", *(f"    {line}" for line in details if line)]
    lines = [_comment(note) for note in notes]
    for index in chosen:
        total = _size(advice, index.size_bytes)
        about = f"{total}, helps {', '.join(index.helps) or 'by sparing a query a worse plan'}."
        about = about if index in advice.indexes else "Your choice."
        lines += ["", _comment(f"{about} {index.verdict}"), index.ddl]
    if analyses := statements(chosen)[len(chosen) :]:
        lines += ["", "-- The planner needs statistics on the indexed expressions.", *analyses]
    return "\n".join(lines)


def _comment(text: str) -> str:
    return f"-- {printable(text)}".rstrip()


def as_json(advice: Advice) -> dict[str, Any]:
    return {
        "estimated": advice.estimated,
        "indexes": [_index(index) for index in advice.indexes],
        "queries": [_query(query) for query in advice.queries],
        "rejected": [_index(index) for index in advice.rejected],
        "speedup": _rounded(advice.speedup),
        "size_bytes": advice.size_bytes,
        "budget_bytes": advice.budget_bytes,
        "warnings": advice.warnings,
        "copy": asdict(advice.copy) if advice.copy else None,
        "seconds": round(advice.seconds, 1),
    }


def trial_as_json(trial: Trial) -> dict[str, Any]:
    return {
        "ddl": trial.ddl,
        "query": trial.query,
        "verdict": trial.diagnosis.verdict,
        "cause": trial.diagnosis.cause,
        "text": trial.diagnosis.full_text,
        "used": trial.used,
        "before_ms": _rounded(trial.before_ms),
        "after_ms": _rounded(trial.after_ms),
        "size_bytes": trial.size_bytes,
    }


def _index(index: Candidate) -> dict[str, Any]:
    return {
        "ddl": index.ddl,
        "size_bytes": index.size_bytes,
        "helps": index.helps,
        "name": index.name,
        "analyze": index.analyze or None,
        "note": index.verdict,
    }


def _query(query: QueryAdvice) -> dict[str, Any]:
    return {
        "id": query.id,
        "before_ms": _rounded(query.before_ms),
        "after_ms": _rounded(query.after_ms),
        "title": query.title,
        "basis": query.basis,
        "timed_out": query.timed_out,
        "before_cost": query.before_cost,
        "after_cost": query.after_cost,
        "parameters": query.parameters,
        "fault": _node(query.fault) if query.fault else None,
        "indexes": [index.name for index in query.indexes],
        "note": query.note,
    }


def _node(node: Node) -> dict[str, Any]:
    return {
        "node_type": node.node_type,
        "relation": node.relation,
        "exclusive_ms": _rounded(node.exclusive_ms),
    }


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 3)
