"""Why a function is not the hotspot that it was picked as, from the profile's own figures."""

from collections.abc import Sequence

from recipes.core.system.text import counted
from recipes.pyspy.own_code.calls import calls
from recipes.pyspy.profiles.model import Function, Profile, is_process

LABEL_WIDTH = 40
CALLER_SHARE = 0.5
"""A function with less than this part of its total time to itself is mainly a caller."""


def why_wrong(profile: Profile, picked: Sequence[Function]) -> str:
    """About the last of `picked`. Empty if no function that is left has more self time."""
    *earlier, pick = picked
    ahead = [
        each
        for each in profile.functions
        if each.self_percent > pick.self_percent
        and each not in earlier
        and not is_process(each.name, each.file)
    ]
    if not ahead:
        return ""
    name, own, total = _name(pick), pick.self_percent, pick.total_percent
    around = calls(profile, pick)
    if own < CALLER_SHARE * total and around.callees:
        callee, weight = next(iter(around.callees.items()))
        return (
            f"{name} is wide because of what it calls: {total:.1f}% in total, but {own:.1f}% in "
            f"its own lines. Its call to {_name(callee)} has {weight / profile.weight:.1%}."
        )
    caller = next((each for each in around.callers if each in ahead), None)
    if caller:
        return (
            f"{name} has {own:.1f}% of self time. Its caller {_name(caller)} has more in its own "
            f"lines, {caller.self_percent:.1f}%: the part of its box with nothing under it."
        )
    more = "has" if len(ahead) == 1 else "have"
    reason = (
        f"{name} has {own:.1f}% of self time. {counted(len(ahead), 'function')} not yet picked "
        f"{more} more, by up to {ahead[0].self_percent - own:.1f} points."
    )
    if total >= ahead[0].total_percent:
        reason += f" Its box is as wide only with what it calls, at {total:.1f}% in total."
    elif len(calls(profile, ahead[0]).callers) > 1:
        reason += " The hottest is called from several places, so add its boxes up."
    return reason


def first_wrong(profile: Profile, picked: Sequence[Function]) -> str:
    """The reason against the first of these that is out of place."""
    reasons = (why_wrong(profile, picked[:count]) for count in range(1, len(picked) + 1))
    return next(filter(None, reasons), "")


def _name(function: Function) -> str:
    return function.label[-LABEL_WIDTH:]
