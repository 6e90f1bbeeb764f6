"""What the prompt asks for and the grader's code never names. Nothing is run."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from recipes.review.verify.runner import listed
from recipes.taskfile.demo.score_pages import CALLS_JUDGE
from recipes.taskfile.grading.wanted_files import asked_for
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.sections import blocks

FIELD = re.compile(r'"([^\W\d]\w*)"\s*:')
HEADING = re.compile(r"^#{1,6} +([^<>{}\[\]\n]+)$", re.M)
LEAD_TOKENS = 9


def unchecked(task: Task) -> list[str]:
    """A judge may read anything, so a task that has one gets none."""
    if not task.grader or task.rubric or CALLS_JUDGE.search(task.grader.text):
        return []
    return list(dict.fromkeys(_unnamed(task, task.grader.text.lower())))


def _unnamed(task: Task, code: str) -> Iterator[str]:
    files = [PurePosixPath(each.path).name for each in asked_for(task)]
    tokens = blocks(task.all_prompts, task.path)
    for at, token in enumerate(tokens):
        if token.type != "fence":
            continue
        lead = " ".join(each.content for each in tokens[max(at - LEAD_TOKENS, 0) : at])
        if not (name := max((each for each in files if each in lead), key=lead.rfind, default="")):
            continue
        if name.endswith((".json", ".jsonl")):
            fields = list(dict.fromkeys(FIELD.findall(token.content)))
            absent = [each for each in fields if not re.search(rf"\b{each.lower()}\b", code)]
            # A grader that names none of them compares the file whole.
            if absent and len(absent) < len(fields):
                yield f"The prompt asks for {listed(absent)} in {name}. {_never(absent)}"
        elif name.endswith(".md"):
            headings = [each.strip() for each in HEADING.findall(token.content)]
            if headings and not any(each.lower() in code for each in headings):
                quoted = listed([f"“{each}”" for each in headings])
                yield f"The prompt lays out {name} under {quoted}. {_never(headings)}"


def _never(names: list[str]) -> str:
    return f"The grader's code never names {'them' if names[1:] else 'it'}."
