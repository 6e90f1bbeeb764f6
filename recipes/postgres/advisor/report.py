"""Formats the advice as text, and as a migration with the evidence in its comments."""

import textwrap
from collections.abc import Sequence
from statistics import geometric_mean

from recipes.core.system.text import shortened
from recipes.postgres.advisor.advice import (
    Advice,
    Candidate,
    Drop,
    Effect,
    ForeignKey,
    QueryAdvice,
    Review,
)
from recipes.postgres.advisor.migrations import Style, script, steps
from recipes.postgres.plans.units import count, counted, duration, printable, size
from recipes.postgres.plans.warnings import trigger_note
from recipes.postgres.sql.index import quote

FIXED_SPEEDUP = 2
QUICK_MS = 1
MAX_LISTED = 8
NOTE_WIDTH = 96
SQL = Style()
ORIGINS = {"given": "Your values", "log": "Values from the log", "data": "Values from the data"}


def apply_question(database: str, picked: Sequence[Candidate], advice: Advice | None) -> str:
    blocking = sorted({each.table for each in picked if not (each.concurrent or each.partitions)})
    total = megabytes(sum(each.size_bytes or 0 for each in picked))
    lines = [
        f"Create {indexes(len(picked))} ({total}) in {database}?",
        f"Writes to {', '.join(blocking)} wait meanwhile."
        if blocking
        else "They are built concurrently, so writes go on.",
    ]
    if attached := sorted({each.table for each in picked if each.partitions}):
        lines.append(f"Attaching the partitions' indexes briefly locks {', '.join(attached)}.")
    if advice and advice.estimated:
        lines.append("! Their effect is an estimate: none was built or timed.")
    elif not advice or set(picked) != set(advice.indexes):
        lines.append("! This is not the advised set, so it was not proved as a whole.")
    lines += [f"! {shortened(each.caution, 140)}" for each in picked if each.caution][:2]
    names = [shortened(each.summary, 70) for each in picked]
    if len(names) > MAX_LISTED:
        names[MAX_LISTED - 1 :] = [f"and {len(names) - MAX_LISTED + 1} more"]
    return "\n".join([*lines, "", *names])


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
    if query.plan_before and (triggers := trigger_note(query.plan_before, share=0.5)):
        return triggers
    if query.fault_ms is None:
        return f"Costliest node, by the planner's estimate: {node.label}."
    discarded = f", discarding {counted(node.rows_discarded, 'row')}" if node.rows_discarded else ""
    loops = f" in {counted(node.loops or 0, 'loop')}" if (node.loops or 0) > node.processes else ""
    is_healthy = not query.indexes and query.before_ms is not None and query.before_ms < QUICK_MS
    heading = "Costliest node" if is_healthy else "At fault"
    return f"{heading}: {node.label}, {duration(query.fault_ms)}{loops}{discarded}."


def fixed_by(query: QueryAdvice) -> str:
    names = ", ".join(index.name for index in query.indexes)
    verb = "Fixed" if query.effect and query.effect.speedup >= FIXED_SPEEDUP else "Helped"
    if query.basis == "estimated":
        verb = "May be helped"
    return f"{verb} by {names}." if names else ""


def headline(advice: Advice) -> str:
    if not advice.indexes or advice.speedup is None:
        return "No index to advise."
    cost = f"{indexes(len(advice.indexes))}, {_size(advice, advice.size_bytes)}"
    if not (saving := advice.saving):
        known = _queries(len(advice.headline_queries))
        return f"{cost}: {_mean_gain(advice)} on {known}{on_sample(advice)}"
    share = min(100 * saving.saved_ms / saving.total_ms, 99.9)
    gain = f"{duration(saving.saved_ms)} of {duration(saving.total_ms)}"
    return (
        f"{cost}: {'saves' if saving.measured else 'may save'} {gain} "
        f"({share:.{1 if share > 99 else 0}f}%) on {_queries(saving.queries)}{on_sample(advice)}"
    )


def _mean_gain(advice: Advice) -> str:
    if not (effects := [query.effect for query in advice.headline_queries if query.effect]):
        return "an unknown gain"
    mean = factor(geometric_mean(effect.speedup for effect in effects))
    return f"{mean} {'faster' if effects[0].measured else 'lower estimated cost'}"


def _queries(number: int) -> str:
    return f"{number:,} {'query' if number == 1 else 'queries'}"


def summary(advice: Advice) -> list[str]:
    """What the headline leaves out: the mean speed-up, and how much of the workload it covers."""
    lines = []
    if advice.indexes:
        budget = megabytes(advice.budget_bytes)
        lines.append(f"{_mean_gain(advice)} (geometric mean), within a budget of {budget}.")
        if left_out := len(advice.queries) - len(advice.headline_queries):
            lines.append(f"These figures leave out {_queries(left_out)}: see the notes below.")
    if traffic := advice.traffic:
        total = sum(query.total_ms or 0 for query in advice.queries)
        share = f", with {total / traffic.total_ms:.0%} of their time" if traffic.total_ms else ""
        lines.append(
            f"These are the top {len(advice.queries)} of {_queries(traffic.queries)} "
            f"in {traffic.source}{share}."
        )
    return lines


def on_sample(advice: Advice) -> str:
    copy = advice.copy
    return f", on a sample of {copy.sample_percent:.2g}%" if copy and copy.sampled else ""


def _size(advice: Advice, size_bytes: int | None) -> str:
    return f"about {megabytes(size_bytes)}" if advice.estimated else megabytes(size_bytes)


def ranked(advice: Advice) -> list[QueryAdvice]:
    return sorted(
        advice.queries, key=lambda each: (-(each.total_ms or 0), -(each.before_cost or 0))
    )


def statements(chosen: Sequence[Candidate]) -> list[str]:
    return [step.up for step in steps(chosen, lambda index: ())]


def values(query: QueryAdvice) -> list[str]:
    """A sentence for those that it ran with, and one for each other set, where that differs."""
    if not (source := query.source):
        return []
    own = [
        f"${number} = {_value(value)}{' (assumed)' if number in source.guessed else ''}"
        for number, value in enumerate(source.values, 1)
    ]
    origin = ORIGINS.get(source.values_from or "")
    parts = [f"{origin}: {_some(own)}."] if origin else []
    for variant in source.variants:
        changed = [
            f"${number} = {_value(value)}" if own else _value(value)
            for number, value in enumerate(variant.values, 1)
            if not own or value != source.values[number - 1]
        ]
        parts.append(f"{variant.label.capitalize()} values: {_some(changed)}.")
    return parts


def _value(value: str | None) -> str:
    if value is None:
        return "NULL"
    return value if value.isdigit() else f"'{shortened(value, 40)}'"


def _some(items: Sequence[str]) -> str:
    more = [f"and {len(items) - MAX_LISTED} more"] if len(items) > MAX_LISTED else []
    return ", ".join([*items[:MAX_LISTED], *more])


def recorded(query: QueryAdvice) -> str:
    """Such as "12 calls, 1,462 ms in all", for a query that a server recorded."""
    if not (source := query.source) or (source.total_ms is None and source.calls == 1):
        return ""
    time = "" if source.total_ms is None else f", {duration(source.total_ms)} in all"
    return counted(source.calls, "call") + time


def identity(query: QueryAdvice) -> str:
    queryid = query.source and query.source.queryid
    return f"{query.id} (queryid {queryid})" if queryid else query.id


def write_cost(index: Candidate) -> str:
    if not (cost := index.write_cost):
        return ""
    updates = "" if cost.update_percent is None else f", updates +{cost.update_percent:.0f}%"
    parts = [f"Writes +{cost.percent:.0f}% (inserts +{cost.insert_percent:.0f}%{updates})."]
    if cost.assumed_update:
        not_hot = ", which stops being HOT" if cost.loses_hot else ""
        column = quote(cost.assumed_update)
        parts.append(f"The update is of {column}{not_hot}; the workload has none like it.")
    elif cost.loses_hot:
        parts.append(f"Updates of {', '.join(map(quote, cost.loses_hot))} stop being HOT.")
    if cost.workload_ms:
        parts.append(f"It adds {duration(cost.workload_ms)} to the workload's writes.")
    return " ".join(parts)


def drop_heading(review: Review) -> str:
    if not review.drop:
        return "No existing index needs dropping."
    total = megabytes(sum(each.size_bytes for each in review.drop))
    return f"{indexes(len(review.drop))} ({total}) could be dropped. Nothing is dropped for you."


def drop_line(drop: Drop) -> str:
    return f"{quote(drop.name)} on {quote(drop.table)}, {megabytes(drop.size_bytes)}. {drop.why}"


def foreign_key_heading(review: Review) -> str:
    return (
        f"{counted(len(review.foreign_keys), 'foreign key')} without an index: "
        "deleting a referenced row reads the whole table."
    )


def foreign_key_line(key: ForeignKey) -> str:
    return f"{quote(key.table)} ({', '.join(key.columns)}) references {quote(key.references)}"


def migration(advice: Advice, ticked: Sequence[Candidate] | None = None, style: Style = SQL) -> str:
    """A script for psql or for a framework, with the evidence in its comments."""
    notes = [headline(advice), *summary(advice)]
    chosen = advice.indexes if ticked is None else ticked
    if set(chosen) != set(advice.indexes):
        notes.append("! These figures are the advised set's. The statements are those you ticked.")
    if advice.estimated:
        notes.append("All figures are estimates: no index was built, and no query was timed.")
    if any(query.basis == "estimated" for query in advice.queries):
        notes.append("A figure with ~ is the planner's estimated cost, not a time.")
    notes += [f"! {warning}" for warning in advice.warnings]
    for query in ranked(advice):
        notes += ["", *_query_notes(query, in_full=advice.traffic is not None)]

    def index_notes(index: Candidate) -> list[str]:
        total = _size(advice, index.size_bytes)
        about = f"{total}, helps {', '.join(index.helps) or 'by sparing a query a worse plan'}."
        about = about if index in advice.indexes else "Your choice."
        lines = [
            f"{about} {index.verdict}",
            write_cost(index),
            index.caution and f"! {index.caution}",
        ]
        return _wrapped(list(filter(None, lines)))

    return script(style, _wrapped(notes), steps(chosen, index_notes), _review_notes(advice.review))


def _wrapped(notes: Sequence[str]) -> list[str]:
    lines = []
    for note in map(printable, notes):
        indent = " " * (len(note) - len(note.lstrip(" !")))
        lines += textwrap.wrap(
            note,
            NOTE_WIDTH,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        ) or [""]
    return lines


def _query_notes(query: QueryAdvice, in_full: bool) -> list[str]:
    """A recorded query is in no file of the user's, so it is given in full."""
    before, after, gain = figures(query)
    times = " → ".join(filter(None, (before, after)))
    sql = [line.rstrip() for line in query.sql.splitlines()] if in_full else []
    title = recorded(query) if in_full else query.title
    details = [*sql, *values(query), f"{times}, {gain}" if gain else times]
    details += [fault(query), fixed_by(query), query.note]
    return [f"{identity(query)}  {title}", *(f"    {line}" for line in details if line)]


def _review_notes(review: Review | None) -> list[str]:
    if not review:
        return []
    notes = [drop_heading(review)] if review.drop else []
    for each in review.drop:
        notes += [*_wrapped([f"  {drop_line(each)}"]), f"    {each.ddl}"]
    notes += _wrapped([review.note]) if review.note else []
    if keys := review.foreign_keys:
        notes += [*([""] if notes else []), foreign_key_heading(review)]
        for key in keys[:MAX_LISTED]:
            notes += [f"  {foreign_key_line(key)}", f"    {key.ddl}"]
        notes += [f"  and {len(keys) - MAX_LISTED} more, in --json"] if keys[MAX_LISTED:] else []
    return notes
