"""The tour of a task, made from its file and from what its grader was seen to do."""

import math
import re
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from recipes.core.system.text import counted
from recipes.review.verify.runner import listed
from recipes.taskfile.audit.findings import TaskAudit
from recipes.taskfile.demo.lines import GAP, Line, Lines, plain
from recipes.taskfile.demo.sandbox import TaskChange, TaskSandbox
from recipes.taskfile.demo.scenarios import TITLES, faults
from recipes.taskfile.demo.score_pages import graded_by, judge_page, keys_page, score_page
from recipes.taskfile.demo.unchecked import unchecked
from recipes.taskfile.demo.weights import measure
from recipes.taskfile.grading.scores import OVERALL, numeric, shown
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.grading.wanted_files import asked_for, deliverables
from recipes.taskfile.reading.reader import Task

LINE_CELLS = 70
PROMPT_CELLS = 11 * LINE_CELLS
BLOCK_START = re.compile(r"[-*+] |\d+[.)] |[#|{}\[\]\"]|\*\*")
ASKS, SCORE, KEYS = "What the task asks", "How the score is built", "Each key, and its code"
JUDGE, IDLE, FAULTS = "The judge's part", "Doing nothing", "Where the grader is wrong"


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
        SCORE: score_page(task, weights, idle),
        KEYS: keys_page(task, weights, idle),
        JUDGE: judge_page(task),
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
    yield Line("text", graded_by(task), "Graded by ")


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
    return [plain(each) for each in found]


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
            causes.setdefault(f"Line {explanation.line}: {explanation.text}", []).append(key)
    for cause, keys in causes.items():
        yield from (GAP, Line("text", listed(keys), "✗ "), Line("note", cause, "  "))
    if any(re.search(r"\bgt\b", cause) for cause in causes):
        yield Line("note", "gt is the folder of right answers, which only the grader sees.", "  ")
    if solved and solved.automated_score is not None:
        yield from (GAP, Line("strong", f"The work given scores {solved.figure}."))
    for problem in sandbox.missing_inputs[:3]:
        yield from (GAP, Line("note", problem, "! "))


def faults_page(sandbox: TaskSandbox, audit: TaskAudit, weak: Sequence[TaskChange]) -> list[Line]:
    found = faults(audit.findings)
    count = len(found)
    proved = counted(count, "fault") if count else "no fault"
    if count < len(audit.findings):
        proved += f", in {counted(len({each.key for each in audit.findings}), 'key')}"
    headline = f"The audit proved {proved}."
    lines = [Line("strong", "The audit did not finish." if audit.error and not count else headline)]
    lines.append(Line("note", "It runs the grader on empty, wrong and harmlessly rewritten work."))
    if sandbox.missing_inputs:
        lines.append(Line("text", "Inputs of the task are missing, so it could try little.", "! "))
    for played in found:
        lines += [GAP, Line("strong", played.title), Line("text", played.text)]
    unnamed = unchecked(sandbox.task)
    if weak or unnamed:
        lines += [GAP, Line("note", "Also seen. Is it what the task's author meant?")]
    for each in weak:
        lines += [Line("strong", each.title), Line("text", each.text)]
    if unnamed:
        lines.append(Line("strong", "Asked for, and perhaps never checked"))
        lines += [Line("text", each) for each in unnamed]
    if audit.error:
        lines += [GAP, Line("text", audit.error, "! ")]
    if kinds := audit.kinds_not_tried:
        advice = "" if sandbox.is_solved else " To try more, pass a solved workspace with -w."
        names = ", ".join(f"“{TITLES[kind]}”" for kind in kinds)
        lines += [GAP, Line("note", f"Faults that were not looked for: {names}.{advice}")]
    return lines
