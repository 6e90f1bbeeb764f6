"""Timing that holds up on a busy machine."""

from collections.abc import Callable, Hashable
from statistics import median

from recipes.postgres.advisor.measure.query_state import (
    Outcome,
    QueryState,
    ratio_of,
)
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.plans.model import Plan

SHAPE = ("Node Type", "Alias", "Join Type", "Strategy", "Scan Direction", "Workers Planned")
MAX_RUNS = 6
ENOUGH_MS = 80
# By a run's milliseconds, and after 1, 2 or more pairs: the ratios that all must be under, or
# over, to end a comparison. Long runs vary less, and cost more to repeat.
CLEAR_RATIOS = {
    400: [(0.8, 1.3), (1.07, 1.15)],
    100: [(0.7, 1.6), (0.95, 1.2), (1.06, 1.14), (1.07, 1.11)],
    0: [(0.6, 2.1), (0.85, 1.35), (0.95, 1.17), *[(1.04, 1.11)] * 7],
}
CLEARLY_SLOWER_IN_PARALLEL, LONG_RUN_MS = 1.5, 400
CLEAR_GAIN = 0.7
MIN_TIMEOUT_S = 0.1
BEYOND_NOISE = 0.3  # no load on the machine makes a plan look this much faster than it is
SLOWER_IN_PARALLEL = 1.25  # times vary more when processes compete for the cores


def shape(plan: Plan, identify: Callable[[str | None], Hashable] = lambda name: None) -> Hashable:
    """Equal for two plans that do the same work, whatever a trial index is called."""
    return tuple(
        (
            *map(node.details.get, SHAPE),
            identify(node.index_name) or node.index_name,
            len(node.children),
        )
        for node in plan.nodes
    )


def elapsed(plan: Plan) -> float:
    """Planning counts, as more indexes give the planner more to consider."""
    return (plan.execution_time_ms or 0) + (plan.planning_time_ms or 0)


async def time_repeatedly(
    session: Session, state: QueryState, outcome: Outcome, seconds: float
) -> None:
    """Noise only ever adds time, so the best run counts. Quick plans get more runs."""
    spent = 0.0
    for _ in range(MAX_RUNS):
        plan = await session.run(state.statement, seconds)
        if not plan:
            outcome.at_least = max(outcome.at_least, seconds * 1000)
            return
        outcome.runs.append(elapsed(plan))
        if (spent := spent + elapsed(plan)) > ENOUGH_MS:
            return


def run_timeout(state: QueryState, timeout_s: float) -> float:
    """Seconds after which a run is stopped as too slow."""
    base_s = (state.base.ms or 0) / 1000
    if not state.base.runs:
        return base_s or timeout_s
    return min(max(timeout_s, 1.25 * base_s), 0.25 + 3 * base_s)


async def settle(trial: Session, control: Session, state: QueryState, outcome: Outcome) -> None:
    """Decide a close call by running with and without the indexes, alternately.

    `control` is another connection, to which the uncommitted indexes don't exist.
    """
    timeout_s = trial.options.timeout_s
    seconds = run_timeout(state, timeout_s)
    # A short timeout may have been passed only because the machine was busy.
    if not outcome.runs and (outcome.at_least < seconds * 999 or seconds < 1):
        await time_repeatedly(trial, state, outcome, seconds)
    clear = state.ratio(outcome) < BEYOND_NOISE / (1.5 if state.timed_with_overhead else 1)
    if outcome.pairs and outcome.runs and state.base.runs:
        clear = _is_clear(outcome.pairs, ratio_of(min(outcome.runs), min(state.base.runs)))
    if not (clear or outcome.pairs or state.statement.writes):
        clear = await _is_still_faster(control, state, outcome)
    # The control can't write: the trial's lock would stop it.
    while outcome.runs and state.base.runs and not (clear or state.statement.writes):
        turns = [(control, state.base), (trial, outcome)]
        times = {}
        for session, side in turns[::-1] if len(outcome.pairs) % 2 else turns:
            plan = await session.run(state.statement, seconds)
            times[side] = elapsed(plan) if plan else seconds * 1000
            if plan:
                side.runs.append(times[side])
        outcome.pairs.append((times[outcome], times[state.base]))
        state.timed_with_overhead = False
        clear = _is_clear(outcome.pairs, ratio_of(min(outcome.runs), min(state.base.runs)))
    if not outcome.runs and state.base.runs:
        outcome.harm = f"it no longer finishes within {seconds:.1f} s"
    elif not outcome.runs and (seconds < timeout_s * 0.999 or outcome.cost > state.base.cost):
        outcome.harm = f"it still takes over {seconds:.1f} s, and may be slower"
    outcome.settled = True


async def _is_still_faster(control: Session, state: QueryState, outcome: Outcome) -> bool:
    """Confirm a long query's gain cheaply: without the indexes, it need not run to its end."""
    if not (outcome.runs and state.base.runs) or state.ratio(outcome) > CLEAR_GAIN:
        return False
    seconds = min(outcome.runs) / CLEAR_GAIN / 1000
    return seconds > MIN_TIMEOUT_S and not await control.run(state.statement, seconds)


def _is_clear(pairs: list[tuple[float, float]], best: float) -> bool:
    """The fewer the pairs, the further from a tie all of them must be, and the best runs too."""
    ms = min(map(max, pairs))
    limits = next(limits for least_ms, limits in CLEAR_RATIOS.items() if ms >= least_ms)
    if len(pairs) > len(limits):
        return True
    ratios = [best, *(ratio_of(*pair) for pair in pairs)]
    if len(pairs) > 4:  # ignore one outlier at each end
        ratios = sorted(ratios)[1:-1]
    faster, slower = limits[len(pairs) - 1]
    return max(ratios) < faster or min(ratios) > slower


async def slowdown_as_configured(
    trial: Session, control: Session, state: QueryState
) -> float | None:
    """With parallel workers and JIT as the server has them: the ratio, if it is a slowdown."""
    seconds = run_timeout(state, trial.options.timeout_s)
    fastest_before = state.configured_ms or (state.base.ms or 0) / (trial.server.workers + 1)
    pairs: list[float] = []
    while len(pairs) < 4:
        after = await trial.run(state.statement, seconds, steady=False)
        after_ms = elapsed(after) if after else seconds * 1000
        if after_ms < fastest_before:
            return None
        before = await control.run(state.statement, seconds, steady=False)
        pairs.append(ratio_of(after_ms, elapsed(before)) if before else 0)
        if before:
            state.configured_ms = min(elapsed(before), state.configured_ms or state.base.ms or 0)
        if pairs[-1] < SLOWER_IN_PARALLEL:
            return None
        if len(pairs) > 1 and min(pairs) > CLEARLY_SLOWER_IN_PARALLEL and after_ms > LONG_RUN_MS:
            break
    return median(pairs) if len(pairs) > 1 else None
