"""Keys that the grader's own code rules out."""

from __future__ import annotations

import ast
import re

from ..context import Context
from ..running.trials import OVERALL, Trial
from ..source.bounds import Bounds

NO_MARK = re.compile(r"penalt|deduct|errors?$|violation|^n(?:um)?_|_count$", re.I)
ROUNDING = 1e-6


def check_unreachable(context: Context, base: Trial) -> None:
    trials = list(context.trials.past.values())
    raised = [each for trial in trials for each in (*trial.seen.caught, trial.raised) if each]
    faults = [
        each for each in raised if each.is_code_fault and not _is_bound(context, each.message)
    ]
    parsed_json = any(each.seen.parsed_json for each in trials)
    bounds = Bounds(context.source, context.trials.observer.equalities, faults, parsed_json)
    keys = context.keys()
    found = False
    for key in sorted(keys, key=lambda key: key == OVERALL):
        best = max(context.idle.get(key, 0.0), *(each.score(key) for each in trials))
        if best >= 1 - ROUNDING or (key == OVERALL and found):
            continue
        try:
            most = bounds.most(key)
        except RecursionError:
            continue
        # Beside an overall_score, a key may be a share of it, or a penalty.
        is_share = OVERALL in keys and key != OVERALL and (most > 0 or NO_MARK.search(key))
        if key == OVERALL and most >= 1 and _is_short_with_full_keys(context, base):
            most, bounds.reasons = base.score(key), []
        if best - ROUNDING <= most < 1 - ROUNDING and not is_share:
            reason, line = (
                bounds.reasons[0] if bounds.reasons else ("", context.source.line_of(key))
            )
            context.lead("unreachable", key, "", base, most=most, reason=reason, line=line)
            found = True


def _is_bound(context: Context, message: str) -> bool:
    """A name that the code does assign may be missing only on some paths."""
    name = re.match(r"name '(\w+)' is not defined", message)
    return message.startswith("cannot access") or bool(name and name[1] in context.source.bindings)


def _is_short_with_full_keys(context: Context, base: Trial) -> bool:
    """Whether overall_score is made from the other keys alone, and they are all 1."""
    source = context.source
    parts = [score for key, score in base.scores.items() if key != OVERALL]
    made = [
        e.value for e in source.writes.get(OVERALL, ()) if not isinstance(e.value, ast.Constant)
    ]
    if not parts or set(parts) != {1.0} or len(made) != 1 or not made[0]:
        return False
    if any(each.score(OVERALL) > base.score(OVERALL) for each in context.trials.past.values()):
        return False
    formula = source.resolved(made[0])
    own = {
        n.id for n in ast.walk(formula) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    names = [n for n in ast.walk(formula) if isinstance(n, ast.Name) and n.id not in own]
    return all(
        each.id not in source.bindings
        or isinstance(source.resolved(each), (ast.Dict, ast.Constant))
        for each in names
    )
