"""The tour of a task, made from its file and from what its grader was seen to do."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len, set_cell_size

from recipes.review.verify.runner import listed
from recipes.taskfile.audit.findings import TaskAudit
from recipes.taskfile.demo.sandbox import TaskChange, TaskSandbox
from recipes.taskfile.demo.scenarios import TITLES, scenario
from recipes.taskfile.demo.weights import Source, Weights, measure
from recipes.taskfile.grading.scores import OVERALL, numeric, shown
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.grading.wanted_files import asked_for, deliverables
from recipes.taskfile.reading.reader import Task

LINE_CELLS = 70
PROMPT_CELLS = 11 * LINE_CELLS
CALLS_JUDGE = re.compile(r"\b(import|from) +(openai|_judge_helper)\b")
BLOCK_START = re.compile(r"[-*+] |\d+[.)] |[#|{}\[\]\"]|\*\*")
ASKS, SCORE, KEYS = "What the task asks", "How the score is built", "Each key, and its code"
JUDGE, IDLE, FAULTS = "The judge's part", "Doing nothing", "Where the grader is wrong"


@dataclass(frozen=True)
class Line:
    kind: Literal["text", "strong", "note", "quote", "weight", "code", "gap"]
    text: str = ""
    lead: str = ""
    """What the text hangs from: a label, a figure or a line's number."""
    share: float = 0.0


Lines = Iterator[Line]
GAP = Line("gap")


def titles(task: Task) -> list[str]:
    graded = [KEYS] if task.grader else []
    tried = [IDLE, FAULTS] if task.grader else []
    return [ASKS, SCORE, *graded, *([JUDGE] if task.rubric else []), *tried]


def first_page(task: Task) -> list[Line]:
    """What can be said before the grader has run."""
    return list(_asks(task, [each.path for each in asked_for(task)], ()))


def pages(sandbox: TaskSandbox) -> dict[str, list[Line]]:
    """All but `FAULTS`, which waits for the audit."""
    task = sandbox.task
    idle = sandbox.card(sandbox.untouched)
    solved = sandbox.card(sandbox.start) if sandbox.is_solved else None
    weights = measure(task, idle, solved) if task.grader else None
    wanted = [each.path for each in deliverables(idle)]
    if idle.analysis.reads_reply or not wanted:
        wanted.append("a reply")
    found = {
        ASKS: _asks(task, wanted, sandbox.files("inputs")),
        SCORE: _score(task, weights, idle),
        KEYS: _keys(task, weights, idle),
        JUDGE: _judge(task),
        IDLE: _idle(sandbox, idle, solved),
    }
    return {title: list(found[title]) for title in titles(task) if title in found}


def _asks(task: Task, wanted: Sequence[str], given: Sequence[str]) -> Lines:
    lines, room = _paragraphs(task.prompt), PROMPT_CELLS
    for line in lines:
        if room <= 0:
            yield Line("note", "… The prompt goes on.")
            break
        quoted = line if cell_len(line) <= room else f"{set_cell_size(line, room).rstrip()}…"
        yield Line("quote", quoted)
        room -= math.ceil(cell_len(quoted) / LINE_CELLS) * LINE_CELLS
    if len(task.sessions) > 1:
        yield Line("note", f"That is the first of {len(task.sessions)} prompts, given in turn.")
    yield GAP
    if given:
        yield Line("text", listed(given), "Given     ")
    if wanted:
        yield Line("text", listed(wanted), "To make   ")
    if task.time_limit_s:
        yield Line("text", f"{task.time_limit_s / 60:.3g} min", "Time      ")
    yield Line("text", _graded_by(task), "Graded by ")


def _paragraphs(prompt: str) -> list[str]:
    """Its paragraphs, list items and lines of code, each on one line."""
    found: list[str] = []
    continues = fenced = False
    for line in (each.strip().removeprefix(">").strip() for each in prompt.splitlines()):
        fenced ^= line.startswith("```")
        if not line.strip("-`~") or line.startswith("```"):
            continues = False
        elif continues and not BLOCK_START.match(line):
            found[-1] += f" {line}" if found[-1][-1].isascii() or line[0].isascii() else line
        else:
            found.append(line)
            continues = not fenced and not line.startswith("#")
    return [_plain(each) for each in found]


def _shares(task: Task) -> tuple[float, float]:
    """Of the grader and of the judge, in the whole score."""
    if not task.rubric:
        return 1, 0
    if task.grading_type == "llm_judge":
        return 0, 1
    return task.weights[0] / sum(task.weights), task.weights[1] / sum(task.weights)


def _graded_by(task: Task) -> str:
    automated, judged = _shares(task)
    grader, judge = "the task's own Python, its grader", "a language model, the judge"
    if automated and judged:
        return f"{grader} ({automated:.0%}), and {judge} ({judged:.0%})"
    if judged:
        return judge
    if task.grader and CALLS_JUDGE.search(task.grader.text):
        return f"{grader}, which also asks a language model"
    return grader if task.grader else "nothing: the file has no automated checks and no rubric"


def _score(task: Task, weights: Weights | None, idle: TaskScorecard) -> Lines:
    automated, judged = _shares(task)
    keys = [key for key in weights.keys if key not in weights.required] if weights else []
    parts = [(key.weight * automated, key.name, key.criterion) for key in keys if key.weight]
    parts += [
        (each.weight * judged, f"the judge's “{_plain(each.name)}”", "") for each in task.rubric
    ]
    parts = sorted((part for part in parts if part[0] > 0), key=lambda part: -round(part[0], 3))
    is_known = not (weights and weights.method == "unknown" and automated)
    if parts and is_known:
        yield Line("strong", _heaviest(parts))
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
        label = f"{name}  {_plain(criterion)}".strip()
        yield Line("weight", label, _percent(share), share / parts[0][0])
    if weights and automated:
        yield from _details(weights, idle)


def _heaviest(parts: Sequence[tuple[float, str, str]]) -> str:
    most = parts[0][0]
    names = [name for share, name, _ in parts if math.isclose(share, most, abs_tol=0.001)]
    if len(parts) == 1:
        return f"The score rests on one thing: {names[0]}."
    if len(names) == len(parts):
        return f"The {len(parts)} parts weigh the same, {_percent(most).strip()} each."
    each = " each" if names[1:] else ""
    return f"What weighs most: {listed(names)} ({_percent(most).strip()}{each})."


def _method(weights: Weights) -> str:
    keys = f"The grader makes {_count(len(weights.keys), 'check')}, called keys"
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
        if free := [key.name for key in weights.keys if not key.weight]:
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
            *_code(weights.overall_source),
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


def _keys(task: Task, weights: Weights | None, idle: TaskScorecard) -> Lines:
    if not weights:
        return
    whose = "Shares are of the grader's part of the score. " if task.rubric else ""
    yield Line("note", f"{whose}The numbers on the left are lines of {task.path.name}.")
    for key in weights.keys:
        weight = f" · {_percent(key.weight).strip()}" if key.weight else ""
        if key in weights.required:
            weight = " · required"
        elif key.weight == 0:
            weight = " · not in the sum"
        criterion = f" · {_plain(key.criterion)}" if key.criterion else ""
        yield from (GAP, Line("strong", f"{key.name}{weight}{criterion}"), *_code(key.source))
        if key.name in idle.analysis.tool_call_keys:
            yield Line("note", "Only an agent's own tool calls can earn it.")
    if weights.overall_source:
        yield from (GAP, Line("strong", OVERALL), *_code(weights.overall_source))
    matched = {key.criterion for key in weights.keys}
    if others := [text for _, text in task.criteria if text not in matched]:
        yield from (GAP, Line("text", "Criteria in the task's prose with no clear key:"))
        yield from (Line("text", _plain(text), "- ") for text in others)


def _judge(task: Task) -> Lines:
    share = _shares(task)[1]
    yield Line("text", f"A language model reads the work, and gives {share:.0%} of the score.")
    yield Line("note", "No judge is asked in this demo: its scores are the grader's alone.")
    for each in task.rubric:
        weight = _percent(each.weight * share).strip()
        yield from (GAP, Line("strong", f"{_plain(each.name)} · {weight}"))
        for level in dict.fromkeys((*each.levels[:1], *each.levels[-1:])):
            yield Line("text", _plain(level.text), f"  {level.score:.2f}  ")


def _idle(sandbox: TaskSandbox, idle: TaskScorecard, solved: TaskScorecard | None) -> Lines:
    if not sandbox.can_grade:
        yield Line("text", "The grader was not allowed to run. `--yes` allows it.")
        return
    if idle.automated_score is None:
        yield from (Line("strong", "Doing nothing gets no score."), Line("text", idle.failure))
    else:
        yield Line("strong", f"Doing nothing scores {shown(float(idle.automated_score))}.")
    yield Line("note", "That is the grader's score for the untouched inputs, with no reply.")
    earned = [key for key, value in numeric(idle.scores).items() if value > 0 and key != OVERALL]
    if earned and idle.automated_score:
        yield from (GAP, Line("text", listed(earned), "Earned for nothing: "))
    causes: dict[str, list[str]] = {}
    for key, explanation in idle.explanations.items():
        if key != OVERALL or len(idle.explanations) == 1:
            causes.setdefault(f"{explanation.text} (line {explanation.line})", []).append(key)
    for cause, keys in causes.items():
        yield from (GAP, Line("text", listed(keys), "✗ "), Line("note", cause, "  "))
    if any(re.search(r"\bgt\b", cause) for cause in causes):
        yield Line("note", "gt is the folder of right answers, which only the grader sees.", "  ")
    if solved and solved.automated_score is not None:
        yield from (GAP, Line("strong", f"The work given scores {solved.figure}."))
    for problem in sandbox.missing_inputs[:3]:
        yield from (GAP, Line("note", problem, "! "))


def faults_page(audit: TaskAudit, weak: Sequence[TaskChange], is_solved: bool) -> list[Line]:
    count = len(audit.findings)
    proved = _count(count, "fault") if count else "no fault"
    headline = f"The audit proved {proved}."
    lines = [Line("strong", "The audit did not finish." if audit.error and not count else headline)]
    lines.append(Line("note", "It runs the grader on empty, wrong and harmlessly rewritten work."))
    # One of each kind first, so that the first screen shows their range.
    firsts = {each.kind: each for each in reversed(audit.findings)}
    for finding in sorted(audit.findings, key=lambda each: firsts[each.kind] is not each):
        played = scenario(finding)
        lines += [GAP, Line("strong", played.title), Line("text", played.text)]
    if weak:
        lines += [GAP, Line("note", "Also seen. Is it what the task's author meant?")]
    for each in weak:
        lines += [Line("strong", each.title), Line("text", each.text)]
    if audit.error:
        lines += [GAP, Line("text", audit.error, "! ")]
    if kinds := audit.kinds_not_tried:
        advice = "" if is_solved else " Give -w work that is right, to try more."
        names = "; ".join(TITLES[kind].lower() for kind in kinds)
        lines += [GAP, Line("note", f"Not looked for: {names}.{advice}")]
    return lines


def _code(source: Source) -> Lines:
    for number, text in source:
        yield Line("code", text, f"{number:>4}  ")


def _plain(markdown: str) -> str:
    return re.sub(r"\*\*|`|^#+ +", "", markdown)


def _percent(share: float) -> str:
    return f"{share:>4.0%}" if share >= 0.01 else " <1%"


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
