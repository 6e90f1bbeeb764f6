"""Scoring one attempt at a task: any folder, with any transcript."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from recipes.core.grading.scorecard import ActiveCap, CriterionResult
from recipes.core.grading.verdicts import Verdicts
from recipes.core.system.problems import as_problem
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.explain.analysis import Analysis
from recipes.taskfile.explain.criteria import match_criteria
from recipes.taskfile.grading import scorecards
from recipes.taskfile.grading.rubric_scores import load_scores
from recipes.taskfile.grading.scores import OVERALL, numeric, oddities
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import Transcript
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.result import Graded
from recipes.taskfile.workspace.files import task_workspace
from recipes.taskfile.workspace.layout import input_warnings
from recipes.taskfile.workspace.replies import stored_transcript

NO_GRADER = (
    "This task has no automated checks (Python under `## Automated Checks`), so its criteria are "
    "for a judge or a person."
)


def score_folder(
    task: Task,
    folder: str | Path,
    transcript: Sequence[Any] | None = None,
    verdicts: Verdicts | None = None,
    *,
    explain: bool = True,
) -> TaskScorecard:
    """Score the work in `folder`, which is only read. No transcript means the stored replies."""
    workspace = task_workspace(folder)
    said = stored_transcript(task, workspace) if transcript is None else tuple(transcript)
    return Attempt(task, workspace, said, verdicts).score(explain=explain)


@dataclass(frozen=True)
class Attempt:
    task: Task
    workspace: Workspace
    transcript: Transcript = ()
    verdicts: Verdicts | None = None

    @property
    def can_grade(self) -> bool:
        return self.task.grader is not None and not consent.is_needed(self.task)

    def score(self, *, explain: bool = True) -> TaskScorecard:
        result = self.grade() if self.can_grade else None
        return self.card(result, self.analyse(result) if result and explain else Analysis())

    def grade(self, trace: dict[str, Any] | None = None) -> Graded:
        return scorecards.graded(self.task, self.workspace, self.verdicts, self.transcript, trace)

    def analyse(self, result: Graded) -> Analysis:
        from recipes.taskfile.explain.explainer import explain

        if result.failure:
            return Analysis()
        try:
            return explain(self.task, result, self.grade)
        except Exception as error:  # the score must not depend on its explanation
            return Analysis(withheld=as_problem(error).cause)

    def card(
        self, result: Graded | None, analysis: Analysis, *, explaining: bool = False
    ) -> TaskScorecard:
        """`result` is None when the grader has not run."""
        graded = result or Graded()
        overall = numeric(graded.scores).get(OVERALL, math.nan)
        rubric_scores = load_scores(self.task, self.workspace, self.transcript)
        warnings = [*graded.warnings, *oddities(graded.scores)]
        warnings += input_warnings(self.task, self.workspace)
        if self.task.grader and not self.can_grade:
            advice = scorecards.how_to_allow()
            warnings.append(f"The grader in {self.task.path.name} was not run. {advice}")
        if result and not result.failure and not numeric(result.scores):
            warnings.append("grade() returned no number, which the runners count as 0.")
        if analysis.withheld and any(value < 1 for value in numeric(graded.scores).values()):
            warnings.append(f"There are no explanations. {analysis.withheld}")
        if rubric_scores.lapsed:
            warnings.append("The rubric's scores lapsed when the work changed.")
        caps = sorted(analysis.caps, key=lambda cap: cap.limit)
        card = TaskScorecard(
            self.task.id,
            overall if math.isfinite(overall) else None,
            graded.scores,
            self._criteria(result),
            caps=tuple(
                ActiveCap(cap.limit, cap.condition, f"meet the check on line {cap.line}")
                for cap in caps
            ),
            uncapped=max((cap.before for cap in caps), default=None),
            warnings=tuple(warnings),
            basis=graded.basis,
            by_key=True,
            failure=str(graded.failure or ""),
            judge_failed=graded.judge_failed,
            task=self.task,
            was_graded=result is not None and not result.failure,
            analysis=analysis,
            explaining=explaining,
            judge_missing=graded.judge_missing,
            rubric_scores=rubric_scores,
            printed="\n".join(filter(None, (graded.stdout.rstrip(), graded.stderr.rstrip()))),
        )
        if card.short_keys and "unjudged" not in card.statuses.values():
            # The work is what costs points so far, so the missing judge is not to blame.
            no_judge = scorecards.no_judge_warning()
            card = replace(card, warnings=tuple(w for w in warnings if w != no_judge))
        return card.with_reasons(spoilers=False)

    def _criteria(self, result: Graded | None) -> tuple[CriterionResult, ...]:
        reason = "No key of the grader clearly belongs to this criterion."
        if not self.task.grader:
            reason = NO_GRADER
        elif not result:
            reason = "The task's grader has not run."
        elif result.failure:
            reason = "The task's grader failed."
        keys = match_criteria(self.task, numeric(result.scores)) if result else {}
        return tuple(
            CriterionResult(id, text, "unjudged", reason, keys=keys.get(id, ()))
            for id, text in self.task.criteria
        )
