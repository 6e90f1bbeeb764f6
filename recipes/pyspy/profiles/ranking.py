"""Whether a recording was long enough to put the three hottest functions in order.

Neighbouring samples are alike, so counting them as independent overstates what they prove. The
recording is cut into blocks of time instead, and a lead counts when it is large beside its own
spread from block to block.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, stdev
from typing import NamedTuple

from recipes.core.system.text import counted
from recipes.pyspy.profiles.model import Function, Profile

BLOCKS = 12
# Student's t for 11 degrees of freedom, one-sided at 99.5%: strict, because the question is asked
# again after each longer recording.
T_SETTLED = 3.106
MIN_SAMPLES = 20 * BLOCKS


class Lead(NamedTuple):
    """By how many points of self time one function is ahead of the next."""

    points: float
    margin: float
    """How many points chance alone could explain."""


@dataclass(frozen=True)
class Ranking:
    top: list[Function]
    settled: bool
    sentence: str
    """For the operator. It names no function, since reading them off the graph is their job."""
    longer: float | None = None
    """About how many times as long a recording would settle it, where that can be told."""


def rank(profile: Profile) -> Ranking:
    top = profile.top(3)
    if not profile.timed:
        return Ranking(
            top, False, "Collapsed stacks don't say when each sample was taken, so it can't be "
            "told whether the order is settled. Record in speedscope format."
        )  # fmt: skip
    if profile.sample_count < MIN_SAMPLES:
        return Ranking(
            top, False, f"The order is not settled: with {counted(profile.sample_count, 'sample')} "
            "it could be chance. Record longer.", longer=MIN_SAMPLES / profile.sample_count
        )  # fmt: skip
    contenders = profile.top(4)
    shares = _shares_by_block(profile, contenders)
    leads = tuple(_lead(profile, ahead, behind, shares) for ahead, behind in pairwise(contenders))
    if not leads:
        return Ranking(top, True, "The order is settled: only one function was seen running.")

    weakest = min(leads, key=lambda lead: lead.points / lead.margin)
    place = leads.index(weakest) + 1
    gap = (
        f"places {place} and {place + 1} are {weakest.points:.1f} points apart, "
        f"and chance could explain {weakest.margin:.1f}"
    )
    if weakest.points > weakest.margin:
        return Ranking(top, True, f"The order is settled: at its closest, {gap}.")
    longer = (weakest.margin / weakest.points) ** 2 if weakest.points else math.inf
    if longer > 30:
        advice = "Record longer, though they may be tied."
        return Ranking(top, False, f"The order is not settled: {gap}. {advice}")
    advice = f"Recording about {max(2, math.ceil(longer))} times as long should settle it."
    return Ranking(top, False, f"The order is not settled: {gap}. {advice}", longer)


def _shares_by_block(profile: Profile, functions: list[Function]) -> dict[int, list[float]]:
    """Self percent in each block. Samples have no clock time, so each thread is cut evenly."""
    shares = {function.id: [0.0] * BLOCKS for function in functions}
    for thread in profile.threads:
        elapsed = 0.0
        for sample, weight in zip(thread.samples, thread.weights, strict=True):
            stack = profile.stacks[sample]
            if stack and stack[-1] in shares:
                block = min(int((elapsed + weight / 2) / thread.weight * BLOCKS), BLOCKS - 1)
                shares[stack[-1]][block] += weight / profile.weight * 100 * BLOCKS
            elapsed += weight
    return shares


def _lead(
    profile: Profile, ahead: Function, behind: Function, shares: dict[int, list[float]]
) -> Lead:
    gaps = [a - b for a, b in zip(shares[ahead.id], shares[behind.id], strict=True)]
    between_blocks = stdev(gaps, fmean(gaps)) / math.sqrt(BLOCKS)
    # Twelve blocks can agree by luck, and do by construction when each thread runs one function.
    # The error is never taken as less than that of independent samples.
    first, second = ahead.self_percent / 100, behind.self_percent / 100
    variance = max(first + second - (first - second) ** 2, 1e-12)
    independent = 100 * math.sqrt(variance / profile.sample_count)
    points = ahead.self_percent - behind.self_percent
    return Lead(points, T_SETTLED * max(between_blocks, independent))
