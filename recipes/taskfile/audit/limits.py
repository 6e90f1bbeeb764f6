"""What an audit did not try, and why."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from recipes.taskfile.audit.findings import KINDS, Finding, NotTried
from recipes.taskfile.audit.search.wording import listed
from recipes.taskfile.grading.scores import OVERALL

BY_SEARCH = KINDS[1:]
"""Every kind but free_points, which needs one run."""
WITHOUT_RIGHT_WORK = "It needs work known to be right: pass -w."
UNFINISHED = {
    "quick": "Only the first variations were tried, to save time. Pass --thorough for all.",
    "size": "The work is large, so some proofs were too large to keep.",
}


def not_tried(
    report: Mapping[str, Any],
    right_scores: Mapping[str, float] | None,
    findings: Sequence[Finding],
    missing_inputs: Sequence[str],
) -> Iterator[NotTried]:
    if right_scores is None:
        yield NotTried(("fragile",), WITHOUT_RIGHT_WORK)
    if missing_inputs:
        yield NotTried(("unstated", "editable_truth"), missing_inputs[0].partition(" Tried ")[0])
    keys, outside = tuple(report["lines"]), tuple(report["outside"])
    if lacking := report["lacking"]:
        reason = f"The grader looks for {listed(lacking)}, which the task does not supply here."
        yield NotTried(BY_SEARCH, reason, keys)
    if outside:
        modules = [name for name in report["modules"] if name != "_judge_helper"]
        need = f"the missing module {listed(modules)}" if modules else "a judge or a server"
        yield NotTried(BY_SEARCH, f"The grader needs {need}.", outside)
    if reason := UNFINISHED.get(report["unfinished"], ""):
        yield NotTried(BY_SEARCH, reason, keys)
    explained = {OVERALL, *outside, *(each.key for each in findings if each.kind in BY_SEARCH[2:4])}
    scores = report["best"] if right_scores is None else right_scores
    short = tuple(key for key in keys if scores.get(key, 0) <= 0 and key not in explained)
    if short and not lacking and not reason:
        if right_scores is None:
            reason = "No passing work could be made up, so wrong values were not tried: pass -w."
        else:
            reason = "The right work scores 0, and the audit could not prove why."
            reason += " If a reply earns it, pass --reply." if report["reads_reply"] else ""
        yield NotTried(("junk_passes", "unstated", "unreachable", "editable_truth"), reason, short)
