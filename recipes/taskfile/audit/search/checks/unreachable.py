"""Keys that the grader's own code rules out."""

from __future__ import annotations

import ast
import re
from itertools import islice

from ..context import Context
from ..running.conditions import Conditions
from ..running.rewrite import site_of
from ..running.trials import OVERALL, Trial
from ..source.bounds import Bounds

NO_MARK = re.compile(r"penalt|deduct|errors?$|violation|^n(?:um)?_|_count$", re.I)
ROUNDING = 1e-6
MAX_SWITCHES = 5


def _bounds(context: Context) -> Bounds:
    trials = list(context.trials.past.values())
    raised = [each for trial in trials for each in (*trial.seen.caught, trial.raised) if each]
    faults = [
        each for each in raised if each.is_code_fault and not _is_bound(context, each.message)
    ]
    parsed_json = any(each.seen.parsed_json for each in trials)
    return Bounds(context.source, context.trials.observer.equalities, faults, parsed_json)


def check_unreachable(context: Context, base: Trial) -> None:
    trials, bounds, keys = list(context.trials.past.values()), _bounds(context), context.keys()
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


def check_switched(context: Context, base: Trial) -> None:
    """For a key that can't be followed through the code, as when its test is found by name.

    No work that was tried earns it, and it is earned once a comparison that always goes one way
    is made to go the other.
    """
    reported = {each["key"] for each in context.leads if each["kind"] == "unreachable"}
    trials, every_key = context.trials.past.values(), context.keys()
    keys = [
        key
        for key in every_key
        if key not in (OVERALL, *reported) and not NO_MARK.search(key)
        if not (context.idle.get(key) or any(each.score(key) for each in trials))
    ]
    if not keys:
        return
    try:
        fixed = list(islice(_bounds(context).fixed_comparisons(), MAX_SWITCHES))
    except RecursionError:
        return
    for test, reason in fixed:
        switched = context.trials.run_again(base.work, Conditions(switched=site_of(test)))
        for key in [key for key in keys if switched.score(key) >= 1]:
            keys.remove(key)
            context.lead("unreachable", key, "", base, most=0, reason=reason, line=test.lineno)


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
        or _is_module_table(context, each)
        for each in names
    )


def _is_module_table(context: Context, name: ast.Name) -> bool:
    """Such as a list of checks and their weights, which is made before any work is seen."""
    source = context.source
    table = source.resolved(name)
    if not isinstance(table, (ast.List, ast.Tuple)):
        return False
    return isinstance(source.parent.get(source.parent[table]), ast.Module)
