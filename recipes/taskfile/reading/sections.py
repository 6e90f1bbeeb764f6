"""The Markdown of a task file: its sections, and the criteria and code in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from recipes.core.system.problems import BadInput

NESTING_LIMIT = 40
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


@dataclass(frozen=True)
class Code:
    text: str
    line: int
    """Where it starts in the file."""


@dataclass
class Section:
    tokens: list[Token]
    start: int
    end: int


def first_line(tokens: list[Token]) -> str:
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


def sections_of(tokens: list[Token], last_line: int) -> dict[str, Section]:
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


def refuse_swallowed(sections: dict[str, Section], lines: Sequence[str], path: Path) -> None:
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


def criteria_of(tokens: list[Token]) -> tuple[tuple[int, str], ...]:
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
    written = [(f"{number}. " if number else "") + " · ".join(parts) for number, parts in items]
    written = written or [" · ".join(row) for row in rows if row] or prose
    return _numbered([" ".join(each.split()) for each in written if each.strip()])


def _numbered(written: list[str]) -> tuple[tuple[int, str], ...]:
    """With the file's own numbers, if each has one of its own."""
    found = [re.match(r"(\d{1,4})(?:[.)] | · |[、．] ?)(.+)", each) for each in written]
    own = {int(each[1]): each[2] for each in found if each}
    return tuple(own.items() if len(own) == len(written) else enumerate(written, 1))


def code_blocks(tokens: list[Token]) -> Iterator[tuple[str, Code]]:
    for token in tokens:
        if token.type in ("fence", "code_block"):
            yield (
                token.info.lower(),
                Code(token.content, _line(token) + 1 + (token.type == "fence")),
            )


def does_something(code: str) -> bool:
    return any(line.strip()[:1] not in ("", "#") for line in code.splitlines())


def grader_of(tokens: list[Token]) -> Code | None:
    found = [
        (language, code) for language, code in code_blocks(tokens) if does_something(code.text)
    ]
    defining = (code for _, code in found if re.search(r"^def +grade\b", code.text, re.M))
    python = (code for language, code in found if language.strip().startswith("py"))
    return next(defining, None) or next(python, None)
