"""What a plan is worth, in natural logarithms of its query's speed-up: 0.1 is about 10%."""

import math
from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from recipes.postgres.advisor.measure.query_state import FASTER, Outcome, QueryState
from recipes.postgres.sql.index import Index

FORBIDDEN = -100_000.0
RISK = 0.1  # of any new plan: one that is barely faster here may be slower with a colder cache
FINISHING = 0.7  # for a query that timed out, whose gain is greater than the one that was measured
SHARE_OF_TOTAL = 1.0  # the extra benefit of saving all of the workload's time
MIN_WEIGHT, MAX_WEIGHT = 0.25, 4
# How much slower a plan may be and count as equally fast, for each halving of its indexes' size.
# It is more where the difference is under NOTICEABLE_MS, and most if the work is the same too.
NOTICEABLE_MS = 1
PER_HALVING, PER_HALVING_IF_QUICK, IF_ALIKE = 0.04, 0.15, 1.0
MAX_HALVINGS = 2
NOISE_MS, TIE_BREAK = 0.07, 0.1


def weigh(states: Sequence[QueryState]) -> None:
    """A query that is called more often counts for more, and none counts for nothing."""
    usual = geometric_mean(max(state.query.calls, 1) for state in states) if states else 1
    for state in states:
        state.weight = min(max(math.sqrt(state.query.calls / usual), MIN_WEIGHT), MAX_WEIGHT)


def value_of_a_ms(states: Sequence[QueryState]) -> float:
    """Where the calls are known, the total time counts as much as all of the speed-ups."""
    total_ms = sum(_total_ms(state) for state in states)
    has_calls = any(state.query.calls > 1 for state in states)
    return SHARE_OF_TOTAL * (len(states) if has_calls else 1) / max(total_ms, 1)


def _total_ms(state: QueryState) -> float:
    return 0 if state.variant else (state.base.ms or 0) * state.query.calls


def benefits(state: QueryState, sizes: Mapping[Index, int], per_ms: float) -> dict[Outcome, float]:
    is_suspect = state.suspect_filter()
    ratios = {each: state.ratio(each) for each in {*state.outcomes.values(), *state.seen.values()}}
    ratios = _without_noise(state, ratios)
    found = {
        each: FORBIDDEN
        if each is not state.base and (is_suspect(each) or state.slowed_by(each))
        else _benefit(state, each, ratio, per_ms)
        for each, ratio in ratios.items()
    }
    # Noise must not buy a far larger index, or a second one that does the same work.
    gaining = {
        each: sum(sizes.get(index, 0) for index in each.uses)
        for each, gain in found.items()
        if gain > 0 and each.runs
    }
    measured = dict(found)
    for outcome, size in gaining.items():
        for other, other_size in gaining.items():
            alike = bool(other.steps) and other.steps == outcome.steps
            halvings = min(math.log2((size + 1) / (other_size + 1)), MAX_HALVINGS)
            if _is_as_fast(state, ratios[other], ratios[outcome], halvings, alike):
                found[outcome] = min(found[outcome], measured[other])
    return found


def _without_noise(state: QueryState, ratios: dict[Outcome, float]) -> dict[Outcome, float]:
    """Plans within NOISE_MS of the fastest count as equal, but for a little that breaks ties."""
    if not (state.runnable and state.base.ms):
        return ratios
    best = state.ratio(state.best)
    floor = min(best + NOISE_MS / state.base.ms, math.sqrt(best))
    return {
        each: floor * (ratio / floor) ** TIE_BREAK if ratio < floor else ratio
        for each, ratio in ratios.items()
    }


def _benefit(state: QueryState, outcome: Outcome, ratio: float, per_ms: float) -> float:
    if outcome is state.base or outcome.like_original:
        return 0
    gain = -state.weight * math.log(ratio) + per_ms * (1 - ratio) * _total_ms(state)
    if state.finishes_only_with(outcome):
        gain += state.weight * FINISHING
    elif ratio >= FASTER:
        gain *= 3 if ratio > 1 and not state.variant else 0.5
    if not (outcome.runs or outcome.settled):
        gain += math.log1p(-outcome.risk)
    return gain - RISK * state.weight if outcome.uses else gain


def _is_as_fast(
    state: QueryState, ratio: float, better: float, halvings: float, alike: bool
) -> bool:
    if (ratio - better) * (state.base.ms or 0) > NOTICEABLE_MS:
        slack = PER_HALVING * (MAX_HALVINGS if alike else halvings)
    else:
        slack = IF_ALIKE if alike else PER_HALVING_IF_QUICK * halvings
    return ratio < better * (1 + slack)
