"""The same work again: as it was, at another time, and with sets in another order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest

from ..context import Context
from ..running.conditions import Conditions
from ..running.trials import OVERALL, Trial

RELATIVE_TIME = re.compile(
    r"\b(?:to(?:day|morrow|night)|yesterday|next|current|now|this \w+"
    r"|ago|recent|latest)\b|今|明天|下[週周]",
    re.I,
)
MAX_SAMPLES = 24
REPEATS = 60
HOUR, DAY = 3600, 86400


def check_unstable(context: Context, base: Trial) -> None:
    """Partly right work is tried too: a grader that samples at random is steady on the rest."""
    past = [each for each in context.trials.past.values() if not each.raised and each is not base]
    best = sorted(past, key=lambda each: each.total, reverse=True)[: MAX_SAMPLES // 2]
    past = list(dict.fromkeys([*best, *past[:: max(2 * len(past) // MAX_SAMPLES, 1)]]))
    found: set[str] = set()
    plans = [list(_repeats(context, each, each is base)) for each in (base, *past)]
    for step in (each for turn in zip_longest(*plans) for each in turn if each):
        trial, cause, conditions = step
        work = {**trial.work, **trial.left_behind} if cause == "leftovers" else trial.work
        again = context.trials.run_again(work, conditions)
        keys = [
            key for key in {**trial.scores, **again.scores} if again.score(key) != trial.score(key)
        ]
        if cause == "chance":
            context.unstable.update(keys)
        for key in [key for key in keys if key != OVERALL][:1] or keys:
            if key not in found and not trial.raised:
                found.add(key)
                ahead = conditions.seconds
                context.lead("unstable", key, "", again, trial, cause=cause, ahead=ahead)
        if found and trial is base:
            return


def _repeats(
    context: Context, trial: Trial, is_base: bool
) -> Iterator[tuple[Trial, str, Conditions]]:
    varies = trial.seen.varies | ({"chance"} if context.source.uses_chance() else set())
    if is_base or "clock" in varies:
        yield trial, "chance", Conditions()
    if is_base and trial.left_behind and context.is_solved:
        yield trial, "leftovers", Conditions()
    if "chance" in varies:
        for _ in range(REPEATS if is_base else REPEATS // 10):
            yield trial, "chance", Conditions()
    if "order" in varies:
        for turn in range(1, 7 if is_base else 3):
            yield trial, "order", Conditions(turn=turn)
    if "clock" in varies and is_base:
        shifts = [0.5, 1, 2, 3, 7, 31, 61, 1801]
        if not RELATIVE_TIME.search(context.given.prompt):
            shifts += [HOUR, 6 * HOUR, 12 * HOUR, 18 * HOUR, *(DAY * n for n in range(1, 7))]
        for seconds in shifts:
            yield trial, "clock", Conditions(seconds=seconds)
