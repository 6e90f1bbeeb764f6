"""Warnings about a plan: bad estimates, discarded rows, spills to disk."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from recipes.postgres.plans import jit
from recipes.postgres.plans.model import Details, Node, Plan, figure
from recipes.postgres.plans.parallel import own_times
from recipes.postgres.plans.units import count, counted, duration, printable, size

BAD_ESTIMATE_FACTOR = 10  # times more or fewer rows than estimated
FEW_ROWS = 100  # an estimate that is off by fewer than this changes no plan
MANY_DISCARDS = 1000
BLOCK_KB = 8
UNEVEN_FACTOR = 1.4  # one process's own time in a node, over the time that is shown or the mean
NOTABLE_SHARE = 0.1
# These report no rows of their own.
UNCOUNTED = ("BitmapAnd", "BitmapOr", "ModifyTable")
# These read all of their input, however little is asked of them.
EXHAUSTIVE = ("Sort", "Hash", "Bitmap Heap Scan")


class PlanWarning(NamedTuple):
    kind: Literal["discarded", "estimate", "spill", "workers", "uneven", "jit"]
    text: str
    advice: str


def node_warnings(plan: Plan) -> dict[Node, list[PlanWarning]]:
    """The warnings on each node that has any."""
    errors = _estimate_errors(plan)
    warnings = {
        node: [*_discards(node), *_estimate(node, errors), *_spill(node), *_workers(node)]
        for node in plan.nodes
    }
    for node in plan.nodes:
        warnings[node] += _uneven(node, plan)
    if (compiled := jit.compilation(plan)) and compiled.node:
        text = f"includes {duration(compiled.deferred_ms)} of JIT compilation"
        warnings[compiled.node].append(PlanWarning("jit", text, jit.ADVICE))
    return {node: found for node, found in warnings.items() if found}


def plan_notes(plan: Plan) -> list[str]:
    """What the tree alone would not tell."""
    notes = []
    if plan.plans_in_source > 1:
        which = "first" if plan.execution_time_ms is None else "slowest"
        notes.append(f"This is the {which} of {plan.plans_in_source:,} plans in the input.")
    if plan.root.loops is None:
        notes.append("Estimates only. For times, capture it with EXPLAIN (ANALYZE, BUFFERS).")
    elif plan.bottleneck is None:
        notes.append("Its nodes were not timed. For their times, capture it with TIMING on.")
    elif plan.execution_time_ms is None:
        notes.append("It has no Execution Time, so its end may be missing.")
    return [*notes, *filter(None, [trigger_note(plan), jit.jit_note(plan)])]


def trigger_note(plan: Plan, share: float = 0.1) -> str:
    """Name the slowest trigger, if triggers took over `share` of the plan's time."""
    listed = plan.details.get("Triggers")
    triggers = [each for each in listed if isinstance(each, dict)] if type(listed) is list else []
    spent = sum(figure(each, "Time") or 0 for each in triggers)
    if not triggers or spent <= (plan.total_ms or 0) * share:
        return ""
    slowest = max(triggers, key=lambda each: figure(each, "Time") or 0)
    name = printable(str(slowest.get("Trigger Name"))[:200])
    constraint = slowest.get("Constraint Name") or name.partition("for constraint ")[2]
    note = f"Triggers took {duration(spent)}, which is in no node. The slowest is "
    if not constraint:
        return f"{note}{name}."
    return (
        f"{note}that of {printable(str(constraint)[:200])}. To delete a row, a foreign key needs "
        "an index on the columns that refer to it."
    )


def _discards(node: Node) -> Iterator[PlanWarning]:
    kept, discarded = node.rows_kept or 0, node.rows_discarded
    if discarded >= MANY_DISCARDS and discarded > kept:
        if node.figure("Lossy Heap Blocks"):
            advice = "The bitmap outgrew work_mem, so whole pages were checked again."
        elif node.relation:
            advice = "An index that matches the filter would not read them at all."
        else:
            advice = "They are made and then filtered out. Try to apply the condition earlier."
        yield PlanWarning(
            "discarded", f"discarded {count(discarded)} rows, kept {count(kept)}", advice
        )


def _estimate_errors(plan: Plan) -> dict[Node, float]:
    """Actual rows over estimated rows, where the two can be compared."""
    errors = {}
    cut_short: set[Node] = set()
    for node in plan.nodes:
        kind = node.node_type
        reads_all = kind in EXHAUSTIVE or node.word("Strategy") in ("Plain", "Hashed")
        stops = kind in ("Limit", "Merge Join") or (node in cut_short and not reads_all)
        first_match = kind == "Nested Loop" and (
            node.word("Join Type") in ("Semi", "Anti") or node.details.get("Inner Unique") is True
        )
        for child in node.children:
            inner = child.word("Parent Relationship") == "Inner"
            if stops or child.subplan_name or (first_match and inner):
                cut_short.add(child)
        actual, expected = node.actual_rows, node.figure("Plan Rows")
        if actual is None or expected is None or not node.loops or kind in UNCOUNTED:
            continue
        # A node that is stopped early yields fewer rows through no fault of the estimate.
        if actual > expected or node not in cut_short:
            errors[node] = max(actual, 1) / max(expected, 1)
    return errors


def _estimate(node: Node, errors: dict[Node, float]) -> Iterator[PlanWarning]:
    error = errors.get(node, 1)
    actual, expected = node.actual_rows or 0, node.figure("Plan Rows") or 0
    if 1 / BAD_ESTIMATE_FACTOR < error < BAD_ESTIMATE_FACTOR or abs(actual - expected) < FEW_ROWS:
        return
    # An error is told where it starts, and not again in each node that inherits it.
    if any(1 / 2 < error / errors.get(child, 1) < 2 for child in node.inputs):
        return
    direction = f"{count(error)}× too low" if error > 1 else f"{count(1 / error)}× too high"
    yield PlanWarning(
        "estimate",
        f"estimate {direction}: {count(expected)}, got {count(actual)}",
        "Run ANALYZE; for columns that depend on each other, CREATE STATISTICS.",
    )


def _spill(node: Node) -> Iterator[PlanWarning]:
    workers = node.details.get("Workers")
    listed = workers if isinstance(workers, list) else []
    kilobytes = sum(_disk_kb(part) for part in (node.details, *listed) if isinstance(part, dict))
    below = sum(child.figure("Temp Written Blocks") or 0 for child in node.children)
    written = ((node.figure("Temp Written Blocks") or 0) - below) * BLOCK_KB
    batches = node.figure("Hash Batches") or 0
    advice = "It did not fit in work_mem. Raise that for this query, or feed it fewer rows."
    if kilobytes:
        yield PlanWarning("spill", f"spilled {size(kilobytes)} to disk", advice)
    elif batches > 1:
        yield PlanWarning("spill", f"spilled to disk in {count(batches)} batches", advice)
    elif written > 0 and node.node_type in ("Materialize", "WindowAgg", "Function Scan"):
        yield PlanWarning("spill", f"spilled {size(written)} to disk", advice)


def _disk_kb(details: Details) -> float:
    if details.get("Sort Space Type") == "Disk":
        return figure(details, "Sort Space Used") or 0
    if details.get("Storage") == "Disk":
        return figure(details, "Maximum Storage") or 0
    for key in ("Pre-sorted Groups", "Full-sort Groups"):
        groups = details.get(key)
        if isinstance(groups, dict) and isinstance(disk := groups.get("Sort Space Disk"), dict):
            return figure(disk, "Peak Sort Space Used") or 0
    return figure(details, "Disk Usage") or 0


def _uneven(node: Node, plan: Plan) -> Iterator[PlanWarning]:
    """A mean over the processes hides a node that few of them ran."""
    shown = node.exclusive_ms or 0
    if times := own_times(node):
        name = max(times, key=times.__getitem__)
        most, usual = times[name], min(shown, sum(times.values()) / node.processes)
        text = f"{name} spent {duration(most)} here"
        if node.timed_process in (None, name):
            others = max((ms for each, ms in times.items() if each != name), default=0)
            text += f", the others at most {duration(others)}"
        else:
            text += f", while {node.timed_process} was slower elsewhere"
    elif node.loops and node.loops < node.processes:
        most, usual = shown * node.processes / node.loops, shown
        text = f"{node.loops} of {node.processes:.0f} processes ran it, for {duration(most)}"
        text += " on average" if node.loops > 1 else ""
    else:
        return
    if most > usual * UNEVEN_FACTOR and most > (plan.total_ms or 0) * NOTABLE_SHARE:
        advice = "The Gather waits for its slowest process, so more workers would not help this."
        if not times:
            advice += " EXPLAIN (ANALYZE, VERBOSE) gives each worker's time."
        yield PlanWarning("uneven", text, advice)


def _workers(node: Node) -> Iterator[PlanWarning]:
    planned, launched = node.figure("Workers Planned"), node.figure("Workers Launched")
    if node.loops and planned and launched is not None and launched < planned:
        yield PlanWarning(
            "workers",
            f"got {count(launched)} of {counted(planned, 'planned worker')}",
            "The server had no more to spare: see max_parallel_workers.",
        )
