"""The order of the checks, and the report that goes back to the console."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import zlib
from collections.abc import Callable
from typing import Any

from .checks import empty, fragile, stuffing, truth, unreachable, unstable, unstated, values
from .context import Context
from .formats.documents import REPLY
from .running.trials import BudgetSpent, Trial
from .work.synthesis import Synthesis

REPORT_LIMIT = 900_000
"""A grader may return 1 MB."""


def search(order: dict[str, Any], workspace: str, call: Callable[..., Any]) -> dict[str, str]:
    context = Context(order, workspace, call)
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        best, unfinished = _check(context)
    keys = context.keys()
    report = {
        "leads": [_with_behaviour(context, each) for each in context.leads],
        "lines": {key: context.source.line_of(key) for key in keys},
        "outside": context.source.outside_keys(keys, context.missing_modules()),
        "modules": context.missing_modules(),
        "unstable": sorted(context.unstable),
        "lacking": sorted(context.lacking),
        "best": best.scores if best else {},
        "reads_reply": context.source.reads_reply,
        "unfinished": unfinished,
        "runs": context.trials.count,
    }
    while len(packed := _packed(report)) > REPORT_LIMIT:
        context.leads.remove(max(context.leads, key=_size))
        report.update(leads=context.leads, unfinished="size")
    return {"report": packed}


def _check(context: Context) -> tuple[Trial | None, str]:
    """Gives the best work, and why the checks were not all made, if they weren't."""
    trials, base, synthesis, unfinished = context.trials, None, None, ""
    try:
        base = trials.run(context.start) if context.is_solved else empty.outline(context)
        empty.check_empty(context, base)
        stuffing.check_stuffing(context, base)
        best = base
        if not (base.scores and all(score >= 1 for score in base.scores.values())):
            best = (synthesis := Synthesis(context, base)).run()
        if not context.is_solved:
            base = best
        unstated.check_unstated(context, best)
        empty.check_hollow(context, base)
        empty.check_scrambled(context, base)
        empty.check_malformed(context, base)
        truth.check_truth(context, base)
        if context.is_solved:
            fragile.check_fragile(context, base)
        stuffing.check_stuffed_fields(context, base)
        values.check_values(context, base)
    except BudgetSpent:
        unfinished = "time" if trials.is_late else "quick"
    if base:
        unreachable.check_unreachable(context, base)
        trials.renew_budget()
        try:
            unreachable.check_switched(context, base)
            unstable.check_unstable(context, base)
        except BudgetSpent:
            unfinished = "time" if trials.is_late else "quick"
    return synthesis.best if synthesis else base, unfinished


def _with_behaviour(context: Context, lead: dict[str, Any]) -> dict[str, Any]:
    """Adds whether the key was ever seen to depend on what the files hold."""
    if lead["kind"] == "junk_passes":
        lead["checks_any_value"] = lead["key"] in context.checking_values
        files = [name for name in lead["work"] if name != REPLY]
        lead["reads"] = any(
            trial.scores and trial.score(lead["key"]) < lead["score"]
            for trial in context.trials.past.values()
            if all(context.folder.content(trial.work, name) is not None for name in files)
        )
    return lead


def _size(lead: dict[str, Any]) -> int:
    works = (lead["work"], lead.get("contrast", {}))
    return sum(len(data or b"") for work in works for data in work.values())


def _packed(report: dict[str, Any]) -> str:
    """Each file's content is given once, and the leads refer to it by number."""
    contents: dict[bytes, int] = {}
    text = json.dumps(report, default=lambda data: contents.setdefault(data, len(contents)))
    whole = json.dumps([text, [data.decode("latin-1") for data in contents]])
    return base64.b64encode(zlib.compress(whole.encode(), 3)).decode()
