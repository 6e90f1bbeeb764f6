"""Auditing one task."""

import tempfile
from pathlib import Path

from recipes.taskfile.audit.findings import KINDS, Finding, NotTried, TaskAudit
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.grading.scores import automated_score, numeric
from recipes.taskfile.grading.wanted_files import asked_for
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.result import Graded
from recipes.taskfile.runner.session import GraderSession

SECONDS = 60.0


def audit_task(
    task: Task, solved: Path | None = None, *, reply: str = "", seconds: float = SECONDS
) -> TaskAudit:
    """The caller has the user's consent to run the grader.

    `solved` and `reply` are work known to be right. `seconds` is the time for the whole task.
    """
    if task.grader is None:
        reason = "The task has no automated checks."
        return TaskAudit(task.path, not_tried=(NotTried(KINDS, reason),), has_grader=False)
    findings = []
    with GraderSession(task, consented=True) as session:

        def run(variation: Variation) -> Graded:
            with tempfile.TemporaryDirectory() as folder:
                variation.build(task, solved, Path(folder))
                return session.run(Path(folder), transcript=variation.transcript, timeout=seconds)

        idle = run(Variation())
        if idle.failure and not idle.failure.exception:
            return TaskAudit(task.path, error=idle.failure.text)
        score = None if idle.failure else automated_score(idle.scores)
        if score and score > 0:
            key = next(key for key, value in numeric(idle.scores).items() if value > 0)
            problem = f"Doing nothing scores {score:.2g}."
            findings.append(
                Finding("free_points", key, task.grader.line, problem, score, Variation())
            )
        names = [each.path for each in asked_for(task) if each.path == each.pattern]
        empty = Variation("solved" if solved else "inputs", dict.fromkeys(names, b""), (), reply)
        if (failure := run(empty).failure) and failure.exception and not failure.missing_module:
            problem = f"With {', '.join(names)} empty, the grader raises {failure.exception}."
            key = next(iter(idle.scores), "")
            findings.append(Finding("crash", key, failure.line or 0, problem, None, empty))
    rest = tuple(kind for kind in KINDS if kind not in ("free_points", "crash"))
    return TaskAudit(task.path, score, tuple(findings), (NotTried(rest, "Not supported."),))
