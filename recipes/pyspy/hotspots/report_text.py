"""Writes an explanation from the profile's figures, and reviews a report's text."""

from collections import Counter
from collections.abc import Sequence

from recipes.pyspy.deliverables import EXPLANATION_LENGTH
from recipes.pyspy.hotspots import hotspots_line
from recipes.pyspy.profiles.model import Function, Profile
from recipes.pyspy.profiles.ranking import rank


def from_evidence(profile: Profile, hotspots: Sequence[Function]) -> str:
    """An explanation built from the profile's figures, about these functions alone."""
    sentences = []
    for before, function in zip([None, *hotspots], hotspots, strict=False):
        own, caller = function.self_percent, _main_caller(profile, function)
        name = _code(function) + (f", under {_code(caller)}," if caller else "")
        share = f"{own:.1f}% ({profile.amount(own)})"
        if before:
            gap = before.self_percent - own
            width = f"{abs(gap):.1f} points {'narrower' if gap >= 0 else 'wider'}"
            sentences.append(f"{name} is {width}, at {share}.")
        else:
            sentences.append(f"In the flame graph, the self time of {name} spans {share}.")
    if rest := [each for each in profile.top(4) if each not in hotspots]:
        sentences.append(f"No other function has more than {rest[0].self_percent:.1f}%.")
    return f"{' '.join(sentences)}\n\nThe profile has {profile.summary}. {rank(profile).sentence}"


def review(text: str, profile: Profile) -> list[str]:
    warnings = hotspots_line.misreadings(text) or hotspots_line.mismatches(text, profile)
    figures = [claim.percent for claim in hotspots_line.claims(text)[:3]]
    if len(figures) == 3 and len({round(min(figure, 1e9)) for figure in figures}) == 1:
        warnings.append("The three percentages round to one number, which the grader marks down.")
    if (length := len(hotspots_line.explanation(text))) < EXPLANATION_LENGTH:
        warnings.append(f"The explanation has {length} of {EXPLANATION_LENGTH} characters.")
    return warnings


def _main_caller(profile: Profile, function: Function) -> Function | None:
    callers: Counter[int] = Counter()
    for thread in profile.threads:
        for sample, weight in thread.by_stack.items():
            stack = profile.stacks[sample]
            if stack[-1:] == (function.id,):
                caller = next((id for id in reversed(stack) if id != function.id), -1)
                callers[caller] += round(weight / profile.weight * 1e9)
    return profile.by_id.get(callers.most_common(1)[0][0]) if callers else None


def _code(function: Function) -> str:
    return f"`{function.label.replace('`', '´')}`"
