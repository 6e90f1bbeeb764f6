"""Reading a task file: YAML front matter, then Markdown sections. Nothing in it is run."""

import contextlib
import math
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import yaml
from markdown_it.token import Token

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput
from recipes.taskfile.reading.front_matter import fields_of, front_matter, items_of, text_of
from recipes.taskfile.reading.inputs import Input, grading_files, parse_inputs
from recipes.taskfile.reading.judge_rubric import RubricCriterion, parse_rubric, with_shares
from recipes.taskfile.reading.sections import (
    Code,
    blocks,
    code_blocks,
    criteria_of,
    does_something,
    first_line,
    grader_of,
    refuse_swallowed,
    sections_of,
)

SIZE_LIMIT = MB // 2
LINE_LIMIT = 20_000
FORM = "A task file has YAML front matter between two `---` lines, then a `## Prompt` section."

GradingType = Literal["automated", "llm_judge", "hybrid"]
GRADING_TYPES: tuple[GradingType, ...] = ("automated", "llm_judge", "hybrid")


@dataclass(frozen=True)
class Session:
    """One of a task's prompts."""

    prompt: str
    is_new: bool = False
    """The solver is meant to start it with no memory of the earlier ones."""


@dataclass(frozen=True)
class Task:
    path: Path
    id: str
    name: str
    time_limit_s: int
    prompt: str
    solution: str
    criteria: tuple[tuple[int, str], ...]
    grader: Code | None
    warmup: str
    stamp: tuple[int, int] | None = field(default=None, compare=False)
    """It differs once the file has been saved again."""
    category: str = ""
    grading_type: GradingType = "automated"
    weights: tuple[float, float] = (0.5, 0.5)
    """Of the automated part and of the judge's, in a hybrid score."""
    rubric_text: str = ""
    rubric: tuple[RubricCriterion, ...] = ()
    """What a judge scores. Empty if the task is graded by its code alone."""
    sessions: tuple[Session, ...] = ()
    """The prompts in turn. There is always at least one."""
    inputs: tuple[Input, ...] = ()
    workspace_path: str = ""
    grading_files: tuple[tuple[Path, str], ...] = ()
    """Each source, and the path in the workspace where only the grader finds it."""

    @property
    def all_prompts(self) -> str:
        """Everything that the solver is told."""
        return "\n\n".join(each.prompt for each in self.sessions) or self.prompt


def as_it_is_now(task: Task) -> Task:
    """Read again, if its author has saved it since."""
    stamp = file_stamp(task.path)
    return _read(task.path, stamp) if task.stamp and stamp and stamp != task.stamp else task


def file_stamp(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        if path.is_file():
            return (facts := path.stat()).st_size, facts.st_mtime_ns
    return None


@lru_cache(1)
def _read(path: Path, stamp: tuple[int, int]) -> Task:
    return read_task(path)


def read_task(path: Path) -> Task:
    stamp = file_stamp(path)
    text = read_text(path, SIZE_LIMIT)
    return replace(parse_task(text, path), stamp=stamp)


def parse_task(text: str, path: Path) -> Task:
    lines = re.split(r"\r\n?|\n", text)
    if len(lines) > LINE_LIMIT:
        raise BadInput(f"{path} has more than the limit of {LINE_LIMIT:,} lines.")
    if not (found := front_matter(lines, path)):
        raise BadInput(f"{path} has no front matter.", FORM)
    nodes, body_start = found
    fields = {name: " ".join(text_of(node).split()) for name, node in nodes.items()}
    lines[:body_start] = [""] * body_start
    sections = sections_of(blocks("\n".join(lines), path), len(lines))
    refuse_swallowed(sections, lines, path)
    sessions = _sessions(nodes.get("sessions"))
    if "prompt" not in sections and not sessions:
        raise BadInput(f"{path} has no Prompt section.", FORM)

    def written(name: str) -> str:
        section = sections.get(name)
        return "\n".join(lines[section.start : section.end]).strip("\n") if section else ""

    def tokens(name: str) -> list[Token]:
        return sections[name].tokens if name in sections else []

    id = fields.get("id") or path.stem
    warmup = "".join(code.text for _, code in code_blocks(tokens("warmup")))
    prompt, rubric_text = written("prompt").rstrip(), written("rubric").strip()
    criteria, grader = criteria_of(tokens("criteria")), grader_of(tokens("checks"))
    grading_type = _grading_type(fields.get("grading_type", ""), grader, rubric_text)
    # Without a rubric, the runners give their judge the criteria.
    rubric = parse_rubric(rubric_text) or with_shares([RubricCriterion(c, 1) for _, c in criteria])
    workspace_path = first_line(tokens("workspace"))
    return Task(
        path,
        id,
        fields.get("name") or id,
        _seconds(fields.get("timeout_seconds", ""), path),
        prompt or (sessions[0].prompt if sessions else ""),
        written("solution").rstrip(),
        criteria,
        grader,
        warmup.strip() if does_something(warmup) else "",
        category=fields.get("category", ""),
        grading_type=grading_type,
        weights=_weights(nodes.get("grading_weights"), path),
        rubric_text=rubric_text,
        rubric=() if grading_type == "automated" else rubric,
        sessions=sessions or (Session(prompt),),
        inputs=parse_inputs(nodes.get("workspace_files"), path),
        workspace_path=workspace_path,
        grading_files=tuple(grading_files(path, workspace_path)),
    )


def _sessions(node: yaml.Node | None) -> tuple[Session, ...]:
    found = []
    for entry in items_of(node if isinstance(node, yaml.SequenceNode) else None):
        fields = {name: text_of(value) for name, value in fields_of(entry).items()}
        if prompt := text_of(entry) or fields.get("prompt") or fields.get("message"):
            is_new = fields.get("new_session", "").lower() in ("true", "yes", "on")
            found.append(Session(prompt.strip(), is_new))
    return tuple(found)


def _grading_type(written: str, grader: Code | None, rubric: str) -> GradingType:
    """As it is written, or else by the sections that the file has."""
    for known in GRADING_TYPES:
        if re.sub("[ -]", "_", written.lower()) == known:
            return known
    if rubric:
        return "hybrid" if grader else "llm_judge"
    return "automated"


def _weights(node: yaml.Node | None, path: Path) -> tuple[float, float]:
    fields = fields_of(node)
    try:
        automated, judge = (float(text_of(fields.get(n)) or 0.5) for n in GRADING_TYPES[:2])
    except ValueError:
        automated = judge = math.nan
    if not math.isfinite(automated + judge):
        raise BadInput(
            f"In {path}, grading_weights are not numbers.",
            "Write them as {automated: 0.6, llm_judge: 0.4}.",
        )
    return (automated, judge) if automated + judge > 0 else (0.5, 0.5)


def _seconds(written: str, path: Path) -> int:
    try:
        seconds = 0 if written.lower() in ("", "null", "~") else float(written)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < 1e9:
        raise BadInput(
            f"In {path}, timeout_seconds is {written[:40]!r}.", "Write a number, such as 1800."
        )
    return int(seconds)
