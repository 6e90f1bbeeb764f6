"""The pages of the tour that say how the score is built."""

import math
import re
from collections.abc import Sequence

from recipes.core.system.text import counted
from recipes.review.verify.runner import listed
from recipes.taskfile.demo.lines import GAP, Line, Lines, code_lines, percent, plain
from recipes.taskfile.demo.weights import Weights
from recipes.taskfile.grading.scores import OVERALL
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.reading.reader import Task

CALLS_JUDGE = re.compile(r"\b(import|from) +(openai|_judge_helper)\b")


def _shares(task: Task) -> tuple[float, float]:
    """Of the grader and of the judge, in the whole score."""
    if not task.rubric:
        return 1, 0
    if task.grading_type == "llm_judge":
        return 0, 1
    return task.weights[0] / sum(task.weights), task.weights[1] / sum(task.weights)


def graded_by(task: Task) -> str:
    automated, judged = _shares(task)
    grader, judge = "the task's own Python, its grader", "a language model, the judge"
    if automated and judged:
        return f"{grader} ({automated:.0%}), and {judge} ({judged:.0%})"
    if judged:
        return judge
    if task.grader and CALLS_JUDGE.search(task.grader.text):
        return f"{grader}, which also asks a language model"
    return grader if task.grader else "nothing: the file has no automated checks and no rubric"


def score_page(task: Task, weights: Weights | None, idle: TaskScorecard) -> Lines:
    automated, judged = _shares(task)
    keys = [key for key in weights.keys if key not in weights.required] if weights else []
    parts = [(key.weight * automated, key.name, key.criterion) for key in keys if key.weight]
    parts += [
        (each.weight * judged, f"the judge's “{plain(each.name)}”", "") for each in task.rubric
    ]
    parts = sorted((part for part in parts if part[0] > 0), key=lambda part: -round(part[0], 3))
    is_known = not (weights and weights.method == "unknown" and automated)
    if parts and is_known:
        yield Line("strong", _heaviest(parts, bool(weights and weights.required)))
    if automated and judged:
        yield Line(
            "text", f"The grader gives {automated:.0%} of the score, the judge {judged:.0%}."
        )
    elif judged:
        yield Line("text", "The judge gives the whole score, by the task's rubric.")
    elif not weights:
        yield Line("text", "Nothing in this file gives a score: it has no grader and no rubric.")
    if weights and automated:
        yield Line("text", _method(weights))
    yield GAP
    for share, name, criterion in parts:
        label = f"{name}  {plain(criterion)}".strip()
        yield Line("weight", label, percent(share), share / parts[0][0])
    if weights and automated:
        yield from _details(weights, idle)


def _heaviest(parts: Sequence[tuple[float, str, str]], has_required: bool) -> str:
    most = parts[0][0]
    names = [name for share, name, _ in parts if math.isclose(share, most, abs_tol=0.001)]
    if len(parts) == 1 and has_required:
        return f"Once the required checks pass, the score is {names[0]}."
    if len(parts) == 1:
        return f"The score rests on one thing: {names[0]}."
    if len(names) == len(parts):
        return f"The {len(parts)} parts weigh the same, {percent(most).strip()} each."
    each = " each" if names[1:] else ""
    return f"What weighs most: {listed(names)} ({percent(most).strip()}{each})."


def _method(weights: Weights) -> str:
    keys = f"The grader makes {counted(len(weights.keys), 'check')}, called keys"
    if not weights.keys:
        return "The grader gives one figure, with no separate checks."
    if weights.method == "mean":
        return f"{keys}, and its score is their mean."
    if weights.method == "formula":
        return f"{keys}. A key's weight is what perfect work loses without it."
    return f"{keys}. Its total is not a sum of them alone, so their weights can't be measured."


def _details(weights: Weights, idle: TaskScorecard) -> Lines:
    if weights.method == "formula":
        if required := [key.name for key in weights.required]:
            yield Line(
                "strong", f"All of the grader's points are lost with a 0 for: {listed(required)}."
            )
        if sum(key.weight or 0 for key in weights.keys if key not in weights.required) > 1.02:
            yield Line(
                "note", "They add up to more than the whole: some keys cost the points of others."
            )
        if free := [k.name for k in weights.keys if not k.weight and k not in weights.required]:
            why = "Such a key may feed another, or end the grading early."
            yield Line("note", f"Not in the sum: {listed(free)}. {why}")
        if (total := sum(key.weight or 0 for key in weights.keys)) < 0.98:
            yield Line("note", f"No single key decides the other {1 - total:.0%}.")
        if weights.factors:
            yield Line("note", f"The sum is then multiplied by {listed(weights.factors)}.")
    if weights.keys_vary:
        yield Line("note", "Which keys it gives depends on the work, and so does each one's share.")
    if weights.overall_source:
        yield from (
            GAP,
            Line("text", "The total is computed here:"),
            *code_lines(weights.overall_source),
        )
    if _asks_a_judge(idle):
        yield from (GAP, Line("text", "The grader itself asks a language model for some points."))
    caps = {cap.line: (cap.limit, cap.condition) for cap in weights.caps}
    caps = caps or {cap.line: (cap.limit, cap.condition) for cap in idle.analysis.caps}
    if caps:
        yield from (GAP, Line("text", "A cap is a limit on the score, however good the rest is:"))
    for line, (limit, condition) in sorted(caps.items(), key=lambda cap: cap[1]):
        yield Line("text", f"{condition} (line {line})", f"at most {limit:.2f} if ")


def _asks_a_judge(card: TaskScorecard) -> bool:
    code = card.task.grader.text if card.task.grader else ""
    return card.judge_missing or bool(CALLS_JUDGE.search(code))


def keys_page(task: Task, weights: Weights | None, idle: TaskScorecard) -> Lines:
    if not weights:
        return
    automated = _shares(task)[0]
    whose = "" if automated else "Only the judge counts: these shares are of the grader's score. "
    yield Line("note", f"{whose}The numbers on the left are lines of {task.path.name}.")
    for key in weights.keys:
        weight = f" · {percent(key.weight * (automated or 1)).strip()}" if key.weight else ""
        if key in weights.required:
            weight = " · required"
        elif key.weight == 0:
            weight = " · not in the sum"
        criterion = f" · {plain(key.criterion)}" if key.criterion else ""
        yield from (GAP, Line("strong", f"{key.name}{weight}{criterion}"), *code_lines(key.source))
        if key.name in idle.analysis.tool_call_keys:
            yield Line("note", "Only an agent's own tool calls can earn it.")
    if weights.overall_source:
        yield from (GAP, Line("strong", OVERALL), *code_lines(weights.overall_source))
    matched = {key.criterion for key in weights.keys}
    if others := [text for _, text in task.criteria if text not in matched]:
        yield from (GAP, Line("text", "Criteria in the task's prose with no clear key:"))
        yield from (Line("text", plain(text), "- ") for text in others)


def judge_page(task: Task) -> Lines:
    share = _shares(task)[1]
    yield Line("text", f"A language model reads the work, and gives {share:.0%} of the score.")
    yield Line("note", "No judge is asked in this demo: its scores are the grader's alone.")
    for each in task.rubric:
        weight = percent(each.weight * share).strip()
        yield from (GAP, Line("strong", f"{plain(each.name)} · {weight}"))
        for level in dict.fromkeys((*each.levels[:1], *each.levels[-1:])):
            yield Line("text", plain(level.text), f"  {level.score:.2f}  ")
