"""Timing that holds up on a busy machine."""

import time
from collections.abc import Callable, Hashable
from statistics import median

from recipes.postgres.advisor.evidence import FAR_FASTER, FAR_SLOWER, SLOWER, Outcome, Subject
from recipes.postgres.advisor.session import Session
from recipes.postgres.plans.model import Plan

SHAPE = ("Node Type", "Alias", "Join Type", "Strategy", "Scan Direction", "Workers Planned")
MOST_RUNS = 5
ENOUGH_MS = 250
MOST_PAIRS = 9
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


async def time_repeatedly(
    session: Session, subject: Subject, outcome: Outcome, seconds: float
) -> None:
    """Noise only ever adds time, so the best run counts. Quick plans get more runs."""
    spent = 0.0
    for _ in range(MOST_RUNS):
        plan = await session.run(subject.statement, seconds)
        if not plan:
            outcome.at_least = max(outcome.at_least, seconds * 1000)
            return
        outcome.runs.append(plan.execution_time_ms or 0)
        planning = plan.planning_time_ms or 0
        if outcome is subject.base:
            subject.planning_ms = min(subject.planning_ms or planning, planning)
        if (spent := spent + outcome.runs[-1] + planning) > ENOUGH_MS:
            return


def patience(subject: Subject, timeout_s: float) -> float:
    """Seconds after which a plan is plainly no good."""
    return min(
        max(timeout_s, (subject.base.ms or 0) / 800), 0.25 + 3 * (subject.base.ms or 0) / 1000
    )


async def settle(
    trial: Session, control: Session, subject: Subject, outcome: Outcome, deadline: float
) -> None:
    """Decide a close call by running with and without the indexes, turn and turn about.

    `control` is another connection, to which the uncommitted indexes don't exist.
    """
    seconds = patience(subject, trial.options.timeout_s)
    if not outcome.runs and outcome.at_least < seconds * 1000:
        await time_repeatedly(trial, subject, outcome, seconds)
    clear = subject.ratio(outcome) < FAR_FASTER / (2 if subject.rough else 1)
    # The control can't write: the trial's lock would stop it.
    while outcome.runs and not (clear or subject.statement.writes):
        before = await control.run(subject.statement, seconds)
        after = await trial.run(subject.statement, seconds)
        times = [
            each.execution_time_ms or 0 if each else seconds * 1000 for each in (after, before)
        ]
        outcome.pairs.append(subject.ratio_of(*times))
        if before:
            subject.base.runs.append(times[1])
            subject.rough = False
        if after:
            outcome.runs.append(times[0])
        clear = _is_clear(outcome.pairs, max(times)) or time.monotonic() > deadline
    if not outcome.runs and subject.base.runs:
        outcome.harm = f"it no longer finishes within {seconds:.1f} s"
    outcome.settled = True


def _is_clear(pairs: list[float], ms: float) -> bool:
    if len(pairs) >= (MOST_PAIRS if ms < 400 else 5 if ms < 1500 else 3):
        return True
    if len(pairs) == 1:
        return ms > 1500 and not FAR_FASTER < pairs[0] < FAR_SLOWER
    margin = 1.25 if len(pairs) == 2 else 1.08
    return max(pairs) * margin < 1 or min(pairs) > SLOWER * margin


async def slowdown_as_configured(
    trial: Session, control: Session, subject: Subject, deadline: float
) -> float | None:
    """With parallel workers and JIT as the server has them: the ratio, if it is a slowdown."""
    seconds = patience(subject, trial.options.timeout_s)
    fastest_before = (subject.base.ms or 0) / (trial.server.workers + 1)
    pairs: list[float] = []
    while len(pairs) < 4 and time.monotonic() < deadline:
        after = await trial.run(subject.statement, seconds, steady=False)
        after_ms = after.execution_time_ms or 0 if after else seconds * 1000
        if after_ms < fastest_before:
            return None
        before = await control.run(subject.statement, seconds, steady=False)
        pairs.append(subject.ratio_of(after_ms, before.execution_time_ms or 0) if before else 0)
        if pairs[-1] < SLOWER_IN_PARALLEL:
            return None
    return median(pairs) if len(pairs) > 1 else None
