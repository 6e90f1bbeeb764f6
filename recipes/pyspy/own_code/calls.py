"""Who calls a function, and what it calls."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import groupby

from recipes.pyspy.own_code.breakdown import enclosing_functions, stack_weights
from recipes.pyspy.profiles.model import Function, Profile, is_process


@dataclass(frozen=True)
class Calls:
    """Weights are in the profile's unit, and the largest is first."""

    total: float
    itself: float
    callers: Mapping[Function, float]
    callees: Mapping[Function, float]


def calls(profile: Profile, function: Function, own_files: Collection[str] = ()) -> Calls:
    """A recursive function is called by what called its outermost frame, and calls what its
    innermost does, so that each side adds up to its total.

    With `own_files`, comprehensions are part of their function, and a caller in those files is
    given in place of the libraries between the two.
    """
    functions = enclosing_functions(profile) if own_files else profile.by_id
    if function.id in profile.by_id and profile.by_id[function.id] == function:
        function = functions[function.id]
    ids = {id for id, each in functions.items() if each == function}
    callers: defaultdict[Function, float] = defaultdict(float)
    callees: defaultdict[Function, float] = defaultdict(float)
    total = itself = 0.0
    for position, weight in stack_weights(profile).items():
        if ids.isdisjoint(stack := profile.stacks[position]):
            continue
        frames = [each for each, _ in groupby(functions[id] for id in stack)]
        total += weight
        above = [f for f in frames[: frames.index(function)] if not is_process(f.name, f.file)]
        own = [each for each in above if each.file in own_files and function.file in own_files]
        if above:
            callers[(own or above)[-1]] += weight
        if after_innermost := frames[::-1].index(function):
            callees[frames[-after_innermost]] += weight
        else:
            itself += weight
    return Calls(total, itself, _largest_first(callers), _largest_first(callees))


def _largest_first(weights: Mapping[Function, float]) -> dict[Function, float]:
    return dict(sorted(weights.items(), key=lambda each: -each[1]))
