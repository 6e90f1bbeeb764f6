"""Running a task's grader on the kept verdicts, and comparing it with a built-in rubric."""

import math
from dataclasses import replace
from typing import Any

from recipes.core.grading import verdicts as kept_verdicts
from recipes.core.grading.scorecard import Scorecard
from recipes.core.grading.verdicts import JudgeRequest, Verdicts
from recipes.core.system.keys import key_name
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import Transcript
from recipes.taskfile.runner.grader import Graded, run_grader

NOTHING_TO_SEE = Verdicts({}, "failed", "judge", "the grader had nothing to show it")
MAX_DIFFERENCES = 5


def how_to_ask() -> str:
    key = key_name("console.judge")
    return f"Ask a judge ({key} in the console, or --judge), or pass --verdicts."


def how_to_allow() -> str:
    key = key_name("task.grader")
    return f"Allow it with {key} in the console, or with `opsconsole check --yes`."


def no_judge_warning() -> str:
    return f"grade() ran without its judge, which may lower the score. {how_to_ask()}"


def is_empty(request: JudgeRequest) -> bool:
    return not (request.questions and (request.pictures or request.text.strip()))


def graded(
    task: Task,
    workspace: Workspace,
    verdicts: Verdicts | None,
    transcript: Transcript = (),
    trace: dict[str, Any] | None = None,
) -> Graded:
    """With these verdicts, else with those kept if they all still hold, else with no judge."""
    used: list[Verdicts | None] = []

    def judge(request: JudgeRequest) -> Verdicts:
        if is_empty(request) and not verdicts:
            return NOTHING_TO_SEE
        used.append(verdicts or kept_verdicts.saved_for(workspace, request))
        return used[-1] or NOTHING_TO_SEE

    if verdicts or kept_verdicts.any_saved_for_task_file(workspace):
        result = run_grader(task, workspace, judge, transcript=transcript, trace=trace)
        if all(used):
            return _resting_on(result, [each for each in used if each])
        note = f"The verdict lapsed when what the judge is shown changed. {how_to_ask()}"
    else:
        note = no_judge_warning()
    result = run_grader(task, workspace, None, transcript=transcript, trace=trace)
    imports_helper = task.grader and "_judge_helper" in task.grader.text
    if result.failure or not (result.judge_missing or imports_helper):
        return result
    return replace(result, warnings=(*result.warnings, note), judge_missing=True)


def _resting_on(result: Graded, used: list[Verdicts]) -> Graded:
    if failed := next((each for each in used if each.failed), None):
        cause = f" ({failed.note})" if failed.note else ""
        warning = f"The judge failed{cause}, and grade() was told so. Ask again."
        return replace(
            result, warnings=(*result.warnings, warning), basis=failed.basis, judge_failed=True
        )
    return replace(result, basis=next((each.basis for each in used if each.basis), ""))


def compared(task: Task, card: Scorecard, result: Graded | None, *, allowed: bool) -> Scorecard:
    """A built-in recipe's card, with a warning if the file's own grader says something else."""
    own = f"The grader in {task.path.name}"
    warnings: tuple[str, ...] = ()
    if not allowed:
        warnings = (f"{own} was not compared with this checklist. {how_to_allow()}",)
    elif result and result.failure:
        warnings = (f"{own} could not be compared with this checklist: {result.failure}",)
    elif result and (differences := _differences(card, result)):
        more = len(differences) - MAX_DIFFERENCES
        listed = "; ".join(differences[:MAX_DIFFERENCES])
        if more > 0:
            listed += f"; and {more} more"
        advice = "Change the file's id to be scored by its grader alone."
        warnings = (f"{own} differs from this checklist: {listed}. {advice}", *result.warnings)
    return replace(card, warnings=(*warnings, *card.warnings))


def _differences(card: Scorecard, result: Graded) -> list[str]:
    def shown(value: Any) -> str:
        return "missing" if value is None else f"{value:g}" if type(value) is float else f"{value}"

    found = []
    for key in dict.fromkeys(["overall_score", *result.scores, *card.scores]):
        if key.startswith("audit_"):  # about a solver's chat log, which an operator does not have
            continue
        theirs, ours = result.scores.get(key), card.scores.get(key)
        floats = isinstance(theirs, float) and isinstance(ours, float)
        if not (math.isclose(theirs, ours) if floats else theirs == ours):  # type: ignore[arg-type]
            found.append(f"{key} is {shown(theirs)} there and {shown(ours)} here")
    return found
