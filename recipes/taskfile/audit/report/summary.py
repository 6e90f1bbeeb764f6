"""The figures and the JSON of an audit."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from recipes.core.system.text import counted
from recipes.taskfile.audit.findings import KINDS, Finding, Kind, NotTried, TaskAudit
from recipes.taskfile.audit.search.wording import listed

FOUND = 1
NOT_AUDITED = 3


def exit_status(audits: Sequence[TaskAudit]) -> int:
    if any(each.findings for each in audits):
        return FOUND
    return NOT_AUDITED if any(each.error for each in audits) else 0


def kind_counts(audits: Sequence[TaskAudit]) -> dict[Kind, int]:
    counts = Counter(finding.kind for each in audits for finding in each.findings)
    return {kind: counts[kind] for kind in KINDS}


def status_of(audit: TaskAudit) -> str:
    if audit.error:
        return "not_audited"
    return "audited" if audit.has_grader else "no_grader"


def headline(audits: Sequence[TaskAudit]) -> str:
    found = sum(len(each.findings) for each in audits)
    statuses = Counter(map(status_of, audits))
    parts = [f"{counted(found, 'finding')}" if found else "No finding"]
    if len(audits) > 1:
        faulted = f"{sum(bool(each.findings) for each in audits)} of " if found else ""
        parts[0] += f" in {faulted}{len(audits)} tasks"
        for status, words in (
            ("not_audited", "not fully audited"),
            ("no_grader", "with no grader"),
        ):
            if statuses[status]:
                parts.append(f"{statuses[status]} {words}")
    elif status_of(audits[0]) != "audited" and not found:
        return "Not audited."
    return "; ".join(parts) + "."


def not_tried_text(skipped: NotTried) -> str:
    kinds = "any kind" if len(skipped.kinds) >= len(KINDS) - 1 else ", ".join(skipped.kinds)
    keys = f" on {listed(list(skipped.keys))}" if skipped.keys else ""
    return f"{kinds}{keys}. {skipped.reason}"


def task_json(audit: TaskAudit, saved: Sequence[Path] = ()) -> dict[str, Any]:
    return {
        "file": str(audit.file),
        "status": status_of(audit),
        "error": audit.error or None,
        "idle_score": audit.idle_score,
        "solved_score": audit.solved_score,
        "findings": [_finding_json(*each) for each in zip_longest(audit.findings, saved)],
        "not_tried": [
            {"kinds": each.kinds, "keys": each.keys, "reason": each.reason}
            for each in audit.not_tried
        ],
    }


def _finding_json(finding: Finding, saved: Path | None) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "key": finding.key,
        "line": finding.line,
        "problem": finding.problem,
        "score": finding.score,
        "saved": saved and str(saved),
    }
