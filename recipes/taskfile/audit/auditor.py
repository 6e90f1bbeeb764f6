"""Auditing one task."""

import filecmp
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem, as_problem
from recipes.taskfile.audit import archive
from recipes.taskfile.audit.findings import KINDS, Finding, NotTried, TaskAudit
from recipes.taskfile.audit.limits import not_tried
from recipes.taskfile.audit.proofs import Proofs, score_of
from recipes.taskfile.audit.runs import Runs, Stopped, Worker
from recipes.taskfile.audit.search.wording import listed
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.grading.scores import OVERALL, automated_score, numeric, shown
from recipes.taskfile.reading.deliverables import files_of
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.listing import entries
from recipes.taskfile.runner.result import Graded
from recipes.taskfile.workspace.sources import find_sources

SECONDS = 60.0
SEARCH_SHARE = 0.6
"""Of the time that is left. The rest is for confirming what the search finds."""
EDITS = r"\b(?:fix|edit|update|modify|correct|refactor|change|rewrite|repair|patch|implement)\w*\b"


def audit_task(
    task: Task,
    solved: Path | None = None,
    *,
    reply: str = "",
    seconds: float = SECONDS,
    quick: bool = False,
    worker: Worker | None = None,
) -> TaskAudit:
    """The caller has the user's consent to run the grader.

    `solved` and `reply` are work known to be right. `seconds` is the time for the whole task.
    `quick` limits the search to a few times the cost of one run, for graders that are slow.
    """
    if task.grader is None:
        reason = "The task has no automated checks."
        return TaskAudit(task.path, not_tried=(NotTried(KINDS, reason),), has_grader=False)
    if worker is None:
        with Worker() as own:
            return audit_task(task, solved, reply=reply, seconds=seconds, quick=quick, worker=own)
    began = time.monotonic()
    audit = _Audit(task, solved, reply, quick)
    try:
        audit.run(Runs(worker, task, solved, seconds))
    except Stopped:
        raise
    except (Problem, OSError) as error:
        audit.result = replace(audit.result, error=" ".join(str(as_problem(error)).splitlines()))
    findings = sorted(audit.findings, key=lambda each: KINDS.index(each.kind))
    return replace(audit.result, findings=tuple(findings), seconds=time.monotonic() - began)


class _Audit:
    def __init__(self, task: Task, solved: Path | None, reply: str, quick: bool) -> None:
        assert task.grader
        self._task, self._solved, self._reply, self._quick = task, solved, reply, quick
        self._grader = task.grader
        self.result = TaskAudit(task.path)
        self.findings: list[Finding] = []

    def run(self, runs: Runs) -> None:
        idle = runs.grade(Variation())
        if (failure := idle.failure) and (
            not failure.exception
            or failure.exception in ("SyntaxError", "IndentationError", "TabError")
            or failure.exception.endswith(("ImportError", "ModuleNotFoundError"))
            or (failure.exception == "NameError" and not failure.line)  # there is no grade()
            or runs.missing_inputs
        ):
            text = failure.text.replace(f"{runs.base('inputs').resolve()}/", "")
            raise Problem(" ".join([text, *runs.missing_inputs[:1]]))
        self.result = replace(self.result, idle_score=score_of(idle))
        self.findings = list(self._free_points(idle, {}))
        start = self._right_work(runs)
        if is_solved := bool(self._solved or self._reply):
            right = runs.grade(start)
            if right.failure:
                raise Problem(f"The right work gets no score. {right.failure}")
            self.result = replace(self.result, solved_score=score_of(right))
        report = self._search(runs, start, idle, is_solved)
        self.findings = list(self._free_points(idle, report["lines"]))
        try:
            for finding in Proofs(self._task, runs, start, report).findings():
                self.findings.append(finding)
        finally:
            self.result = replace(self.result, runs=report["runs"] + runs.count)
        own = numeric(runs.grade(start).scores) if is_solved else None
        skipped = not_tried(report, own, self.findings, runs.missing_inputs)
        self.result = replace(self.result, not_tried=tuple(skipped))
        if report["unfinished"] == "time":
            raise Problem(
                "The time ran out before every variation was tried.", "Raise --time-limit."
            )

    def _free_points(self, idle: Graded, lines: Mapping[str, int]) -> Iterator[Finding]:
        if idle.failure or not (score := automated_score(idle.scores)) > 0:
            return
        scores = numeric(idle.scores)
        keys = [key for key in scores if scores[key] > 0 and key != OVERALL] or [OVERALL]
        parts = listed([f"{key} {shown(scores[key])}" for key in keys])
        figure = shown(score) if score >= 0.005 else f"{score:.2g}"
        problem = (
            f"Doing nothing scores {figure}: the untouched inputs, with no reply, earn {parts}."
        )
        line = lines.get(keys[0], self._grader.line)
        yield Finding("free_points", keys[0], line, problem, score_of(idle), Variation())

    def _right_work(self, runs: Runs) -> Variation:
        """The inputs that the work lacks are added, unless removing them was part of it."""
        whole = Variation("solved" if self._solved else "inputs", reply=self._reply)
        if not self._solved:
            return whole
        absent = [
            name for name in find_sources(self._task).files if not (self._solved / name).exists()
        ]
        as_given = replace(whole, removed=tuple(absent))
        return max(
            (whole, as_given), key=lambda each: sum(numeric(runs.grade(each).scores).values())
        )

    def _search(
        self, runs: Runs, start: Variation, idle: Graded, is_solved: bool
    ) -> dict[str, Any]:
        task, inputs, work = self._task, runs.base("inputs"), runs.base(start.base)
        sources = find_sources(task)
        given = [name for name in sources.files if (inputs / name).is_file()]
        reserved = [name for _, name in task.grading_files]
        reserved += [name for name, _ in sources.problems if name not in ("", ".")]
        changed, made = [], []
        if self._solved:
            changed = [n for n in given if n in start.removed or not _is_same(inputs / n, work / n)]
            names = (name for name, _ in entries(work) if (work / name).is_file())
            made = [
                name for name in names if name not in sources.files and _is_work(name, reserved)
            ]
            edited = [name for name in changed if name not in start.removed]
        else:
            edited = [name for name in given if _is_to_be_edited(name, task.all_prompts)]
        order = {
            "code": "\n" * (self._grader.line - 1) + self._grader.text,
            "prompt": f"{task.all_prompts}\n\n{task.warmup}",
            "asked_for": [each.pattern for each in files_of(task)[0]],
            "inputs": [name for name in given if name not in (*changed, *edited)],
            "edited_inputs": edited,
            "originals": {name: _start_of(inputs / name) for name in changed[:200]},
            "work_files": sorted([*made, *edited], key=lambda name: name.count("/"))
            if is_solved
            else [],
            "reserved": reserved,
            "lacks_inputs": bool(runs.missing_inputs),
            "idle": {key: value for key, value in numeric(idle.scores).items() if value == value},
            "solved": is_solved,
            "reply": self._reply,
            "quick": self._quick,
            "seconds": runs.seconds_left * SEARCH_SHARE,
        }
        result = runs.search(start, order)
        if result.failure:
            raise Problem(f"The variations could not be tried. {result.failure}")
        return archive.unpacked(result.scores["report"])


def _is_same(original: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(original, other, shallow=False)


def _is_work(name: str, reserved: list[str]) -> bool:
    parts = name.split("/")
    is_litter = any(part in (".git", "__pycache__", ".DS_Store", "node_modules") for part in parts)
    return not is_litter and parts[0] not in ("gt", *reserved)


def _is_to_be_edited(name: str, prompt: str) -> bool:
    asked = (
        rf"(?<!not )(?<!n't )(?<!never ){EDITS}(?:(?!\b(?:so|until|using|against)\b)[^.\n]){{0,60}}"
    )
    return bool(re.search(rf"\bin \W?{re.escape(name)}\W?, (?:set|{EDITS})", prompt, re.I)) or any(
        re.search(rf"{asked}$", prompt[max(found.start() - 90, 0) : found.start()], re.I)
        for found in re.finditer(re.escape(name), prompt)
    )


def _start_of(file: Path) -> str:
    with file.open("rb") as opened:
        return opened.read(MB).decode("latin-1")
