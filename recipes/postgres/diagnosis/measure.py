"""The verdict: the query is timed with and without the index, alternately."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Protocol

from recipes.postgres.diagnosis.model import Verdict
from recipes.postgres.plans.model import Plan

FASTER, SLOWER = 0.8, 1.15  # the time with the index, over the time without
ROUND_TRIP_MS = 0.05  # which no index saves
MAX_PAIRS = 15
ENOUGH_S = 6
SLOW_MS = 200
LONG_WAIT_MS = 2000

Pair = tuple[float, float]  # milliseconds before and after, taken back to back


class Runner(Protocol):
    """Plans and runs one query, on a database that has the index or on one that lacks it."""

    timeout_s: float

    async def plan(self, settings: Mapping[str, str]) -> Plan:
        """The verbose plan, without parallel workers."""

    async def run(self, *, detailed: bool = False, serial: bool = False) -> Plan | None:
        """The measured plan, or None after `timeout_s`. `detailed` times each node."""


@dataclass(frozen=True)
class Measurement:
    verdict: Verdict
    before: Plan
    after: Plan
    before_ms: float | None = None  # None if it was only planned
    after_ms: float | None = None


def uses(plan: Plan, names: Collection[str]) -> bool:
    return any(node.index_name in names for node in plan.nodes)


async def estimate(without: Runner, with_index: Runner, names: Collection[str]) -> Measurement:
    """For a query that can't be run, the planner's costs decide."""
    before, after = await without.plan({}), await with_index.plan({})
    verdict = Verdict.HELPS if after.root.cost < FASTER * before.root.cost else Verdict.NO_GAIN
    return Measurement(verdict if uses(after, names) else Verdict.IGNORED, before, after)


async def measure(without: Runner, with_index: Runner, names: Collection[str]) -> Measurement:
    ran = await _first_runs(without, with_index, names)
    before, after = ran[0] or await without.plan({}), ran[1] or await with_index.plan({})
    pairs = [(_ms(ran[0], without), _ms(ran[1], with_index))]
    used, same_steps = uses(after, names), _steps(before) == _steps(after)
    if not used and (same_steps or not all(ran)):
        verdict = Verdict.IGNORED
        if max(pairs[0]) < SLOW_MS:
            pairs = await _alternate(without, with_index, 3)
    elif not all(ran) or _is_beyond_doubt(before, after):
        verdict = verdict_of(pairs)
    else:
        pairs = await _alternate(without, with_index, MAX_PAIRS)
        verdict = verdict_of(pairs)
        if same_steps and _same_work(before, after):
            verdict = Verdict.NO_GAIN
        elif verdict is Verdict.HELPS and _is_parallel(before) and _ratio(_best(pairs)) > 0.25:
            # Workers are slow to start on a busy machine, which flatters a plan that has none.
            serial = await _alternate(without, with_index, MAX_PAIRS, serial=True)
            if verdict_of(serial) is not Verdict.HELPS:
                verdict, pairs = verdict_of(serial), serial
        if not used and verdict is Verdict.NO_GAIN:
            verdict = Verdict.IGNORED
    return Measurement(verdict, before, after, *_best(pairs))


async def _first_runs(
    without: Runner, with_index: Runner, names: Collection[str]
) -> tuple[Plan | None, Plan | None]:
    """They also warm the cache. A slow query whose plan the index doesn't change runs only once."""
    old, new = await without.plan({}), await with_index.plan({})
    if uses(new, names) or (_steps(old), old.root.cost) != (_steps(new), new.root.cost):
        return await without.run(detailed=True), await with_index.run(detailed=True)
    after = await with_index.run(detailed=True)  # with workers, it may use the index after all
    if after and not uses(after, names) and _ms(after, with_index) >= LONG_WAIT_MS:
        return after, after
    return await without.run(detailed=True), after


def verdict_of(pairs: list[Pair]) -> Verdict:
    """The best runs cancel a load that comes in bursts, and the median one that lasts."""
    ratios = _ratio(_best(pairs)), median(map(_ratio, pairs))
    if max(ratios) < FASTER:
        return Verdict.HELPS
    return Verdict.SLOWER if min(ratios) > SLOWER else Verdict.NO_GAIN


async def _alternate(
    without: Runner, with_index: Runner, most: int, serial: bool = False
) -> list[Pair]:
    pairs: list[Pair] = []
    deadline = time.monotonic() + ENOUGH_S
    while len(pairs) < most and not _is_settled(pairs, time.monotonic() > deadline):
        turns = (with_index, without) if len(pairs) % 2 else (without, with_index)
        first, second = [_ms(await runner.run(serial=serial), runner) for runner in turns]
        pairs.append((second, first) if len(pairs) % 2 else (first, second))
    return pairs


def _is_settled(pairs: list[Pair], out_of_time: bool) -> bool:
    """Whether the timings are clear enough to stop. Fewer pairs need a larger difference."""
    if len(pairs) < 3:
        agree = len(pairs) == 2 and verdict_of(pairs[:1]) is verdict_of(pairs[1:])
        return out_of_time and (agree or max(map(_ratio, pairs), default=1) < 0.2)
    margin = 3 if len(pairs) < 5 else 1.6
    ratios = [_ratio(pair) for pair in pairs]
    return out_of_time or max(ratios) < 1 / margin or min(ratios) > margin


def _is_beyond_doubt(before: Plan, after: Plan) -> bool:
    """A slow query is not run again if both the clock and the pages read show a large gain."""
    before_ms, after_ms = before.execution_time_ms or 0, after.execution_time_ms or 0
    fewer_pages = 5 * (after.root.buffers or 0) < (before.root.buffers or 0)
    return before_ms > max(SLOW_MS, 20 * after_ms) and fewer_pages


def _steps(plan: Plan) -> list[tuple[str, str | None]]:
    return [(node.operation, node.alias) for node in plan.nodes]


def _same_work(before: Plan, after: Plan) -> bool:
    pages = before.root.buffers or 0, after.root.buffers or 0
    rows = [[(n.rows_kept, n.rows_discarded) for n in plan.nodes] for plan in (before, after)]
    return rows[0] == rows[1] and max(pages) <= 1.1 * min(pages) + 3


def _is_parallel(plan: Plan) -> bool:
    return any("Workers Planned" in node.details for node in plan.nodes)


def _ms(plan: Plan | None, runner: Runner) -> float:
    return (plan.execution_time_ms or 0) if plan else runner.timeout_s * 1000


def _best(pairs: list[Pair]) -> Pair:
    return min(before for before, _ in pairs), min(after for _, after in pairs)


def _ratio(pair: Pair) -> float:
    return (pair[1] + ROUND_TRIP_MS) / (pair[0] + ROUND_TRIP_MS)
