"""Reading a task file: YAML front matter, then Markdown sections. Nothing in it is run."""

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput
from recipes.taskfile.reading.front_matter import fields_of, front_matter, items_of, text_of
from recipes.taskfile.reading.inputs import Input, grading_files, parse_inputs
from recipes.taskfile.reading.judge_rubric import RubricCriterion, parse_rubric, with_shares

SIZE_LIMIT = MB // 2
LINE_LIMIT = 20_000
NESTING_LIMIT = 40
FORM = "A task file has YAML front matter between two `---` lines, then a `## Prompt` section."

SECTIONS = {
    "prompt": r"prompt",
    "solution": r"expected behaviou?r|(reference )?solution|reference answer|参考(解法|答案|解)",
    "criteria": r"grading criteria",
    "checks": r"automated checks?",
    "warmup": r"warm[- ]?up",
    "workspace": r"workspace path",
    "rubric": r"llm[ -]judge rubric",
    "other": r"source|skills|env|additional notes",
}

GradingType = Literal["automated", "llm_judge", "hybrid"]
GRADING_TYPES: tuple[GradingType, ...] = ("automated", "llm_judge", "hybrid")


@dataclass(frozen=True)
class Code:
    text: str
    line: int
    """Where it starts in the file."""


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


@dataclass
class Section:
    tokens: list[Token]
    start: int
    end: int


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
    sections = _sections(blocks("\n".join(lines), path), len(lines))
    _refuse_swallowed(sections, lines, path)
    sessions = _sessions(nodes.get("sessions"))
    if "prompt" not in sections and not sessions:
        raise BadInput(f"{path} has no Prompt section.", FORM)

    def written(name: str) -> str:
        section = sections.get(name)
        return "\n".join(lines[section.start : section.end]).strip("\n") if section else ""

    def tokens(name: str) -> list[Token]:
        return sections[name].tokens if name in sections else []

    id = fields.get("id") or path.stem
    warmup = "".join(code.text for _, code in _code(tokens("warmup")))
    prompt, rubric_text = written("prompt").rstrip(), written("rubric").strip()
    criteria, grader = _criteria(tokens("criteria")), _grader(tokens("checks"))
    grading_type = _grading_type(fields.get("grading_type", ""), grader, rubric_text)
    # Without a rubric, the runners give their judge the criteria.
    rubric = parse_rubric(rubric_text) or with_shares([RubricCriterion(c, 1) for _, c in criteria])
    workspace_path = _first_line(tokens("workspace"))
    return Task(
        path,
        id,
        fields.get("name") or id,
        _seconds(fields.get("timeout_seconds", ""), path),
        prompt or (sessions[0].prompt if sessions else ""),
        written("solution").rstrip(),
        criteria,
        grader,
        warmup.strip() if _does_something(warmup) else "",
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


def _first_line(tokens: list[Token]) -> str:
    lines = (line.strip(" `") for token in tokens for line in token.content.splitlines())
    return next(filter(None, lines), "")


def blocks(text: str, path: Path) -> list[Token]:
    """Headings, lists, tables and code, with the text inside them left as it is written."""
    parser = MarkdownIt("commonmark", {"maxNesting": NESTING_LIMIT + 5}).enable("table")
    tokens = parser.disable(["inline", "text_join", "lheading", "reference"]).parse(text)
    if any(token.level > NESTING_LIMIT for token in tokens):
        raise BadInput(f"{path} nests lists or quotes past the limit of {NESTING_LIMIT} levels.")
    return tokens


def _kind(title: str) -> str | None:
    plain = " ".join(re.split(r"[(（:：]", title)[0].replace("*", "").lower().split())
    return next((kind for kind, names in SECTIONS.items() if re.fullmatch(names, plain)), None)


def _sections(tokens: list[Token], last_line: int) -> dict[str, Section]:
    headings = [
        (at, token.tag, _kind(tokens[at + 1].content))
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0
    ]
    rank = next((tag for _, tag, kind in headings if kind == "prompt"), "h2")
    starts: list[tuple[int, str]] = []
    for at, tag, kind in headings:
        # A prompt may have headings of its own, at any level.
        in_prompt = bool(starts) and starts[-1][1] == "prompt"
        if (tag <= rank and (kind or not in_prompt)) or kind in ("criteria", "checks"):
            starts.append((at, kind or "other"))
    found: dict[str, Section] = {}
    for (at, kind), (end, _) in zip(starts, [*starts[1:], (len(tokens), "")], strict=False):
        last = _line(tokens[end]) if end < len(tokens) else last_line
        found.setdefault(kind, Section(tokens[at + 3 : end], _line(tokens[at]) + 1, last))
    return found


def _refuse_swallowed(sections: dict[str, Section], lines: Sequence[str], path: Path) -> None:
    """Otherwise one unclosed code block would hide the grader, or show the solution."""
    for number, line in enumerate(lines, 1):
        kind = _kind(line[3:]) if line.startswith("## ") else None
        if kind in ("prompt", "criteria", "checks") and kind not in sections:
            raise BadInput(
                f"In {path}, `{line.strip()}` on line {number} is inside a code block or HTML.",
                "Close the block above it, and leave an empty line.",
            )


def _line(token: Token) -> int:
    return token.map[0] if token.map else 0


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


def _criteria(tokens: list[Token]) -> tuple[tuple[int, str], ...]:
    """A list's items, or failing that a table's rows, or lines of text."""
    items: list[tuple[str, list[str]]] = []
    rows: list[list[str]] = []
    prose: list[str] = []
    for at, token in enumerate(tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            opener, above = tokens[at - 1], tokens[at - 2]
            box = re.match(r"\[[ xX]?\]\s*", token.content)
            if above.type == "list_item_open" and (box or above.level == 1):
                items.append((above.info, [token.content[box.end() if box else 0 :]]))
            elif opener.type == "td_open":
                rows[-1].append(token.content)
            elif opener.type == "paragraph_open" and opener.level and items:
                items[-1][1].append(token.content)
            elif opener.type == "paragraph_open":
                prose += token.content.splitlines()
    written = [f"{number}. " * bool(number) + " · ".join(parts) for number, parts in items]
    written = written or [" · ".join(row) for row in rows if row] or prose
    return _numbered([" ".join(each.split()) for each in written if each.strip()])


def _numbered(written: list[str]) -> tuple[tuple[int, str], ...]:
    """With the file's own numbers, if each has one of its own."""
    found = [re.match(r"(\d{1,4})(?:[.)] | · |[、．] ?)(.+)", each) for each in written]
    own = {int(each[1]): each[2] for each in found if each}
    return tuple(own.items() if len(own) == len(written) else enumerate(written, 1))


def _code(tokens: list[Token]) -> Iterator[tuple[str, Code]]:
    for token in tokens:
        if token.type in ("fence", "code_block"):
            yield (
                token.info.lower(),
                Code(token.content, _line(token) + 1 + (token.type == "fence")),
            )


def _does_something(code: str) -> bool:
    return any(line.strip()[:1] not in ("", "#") for line in code.splitlines())


def _grader(tokens: list[Token]) -> Code | None:
    found = [(language, code) for language, code in _code(tokens) if _does_something(code.text)]
    defining = (code for _, code in found if re.search(r"^def +grade\b", code.text, re.M))
    python = (code for language, code in found if language.strip().startswith("py"))
    return next(defining, None) or next(python, None)
