"""Turns a key's causes into its text."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from .causes.cause import Cause, Kind, Search
from .slicing.slicer import Slicer
from .wording.near_misses import SHORT_TEXT, nearest_in_text, numbers_in
from .wording.values import SPOILER_END, SPOILER_START, listed, source, spoiler, unmarked
from .wording.wrong_numbers import wrong_numbers

LENGTH = 400
ROOMS = {170: 12, 110: 7, 50: 5}
"""Characters for the things sought in one text, and how many of its numbers to list.

Less is tried until the whole fits.
"""
OWN_WORDS = re.compile(r"(the|a|it|no|only|row|line|item|word|checking|column|in the) ")


def tell(slicer: Slicer, causes: Sequence[Cause], topic: str, length: int = LENGTH) -> str:
    """As many of the causes as fit, in order. `topic` is the key's name."""
    sentences = _Sentences(slicer, topic)
    ending = _early_return(slicer, causes[0])
    text = ""
    for count in range(min(sum(1 for _ in flattened(causes)), 8), 0, -1):
        for room in ROOMS:
            text = sentences.join(causes, count, room)
            for whole in (text + ending, text) if count == 1 else (text + ending,):
                if len(unmarked(whole)) <= length:
                    return whole
    return clipped(text, length)


def flattened(causes: Sequence[Cause]) -> Iterator[Cause]:
    for cause in causes:
        yield cause
        yield from flattened(cause.details)


def clipped(text: str, length: int) -> str:
    if len(unmarked(text)) <= length:
        return text
    while len(unmarked(text)) >= length:
        text = text[: -max(1, len(unmarked(text)) - length)]
    return text + SPOILER_END * (text.count(SPOILER_START) - text.count(SPOILER_END)) + "…"


class _Sentences:
    def __init__(self, slicer: Slicer, topic: str) -> None:
        self._slicer = slicer
        self._topic = topic
        self._nearest: dict[tuple[Search, int], str] = {}

    def join(self, causes: Sequence[Cause], count: int, room: int) -> str:
        every = list(flattened(causes))
        clauses: list[str] = []
        told: set[str] = set()
        lead = ""
        for cause in every[:count]:
            clause = self._clause(cause, room)
            if cause.details:
                lead += clause + (", because " if cause.kind is Kind.CAP else ": ")
            elif clause not in told:
                told.add(clause)
                clauses.append(lead + clause)
                lead = ""
            elif lead:
                clauses.append(lead.removesuffix(": ").removesuffix(", because "))
                lead = ""
        if lead:
            clauses.append(lead.removesuffix(": ").removesuffix(", because "))
        text = " ".join(f"{_capitalised(clause)}." for clause in clauses)
        more = sum(1 for cause in every[count:] if not cause.details)
        return f"{text} And {more:,} more." if more else text

    def _near(self, search: Search, room: int) -> str:
        if not search.text:
            return ""
        known = _task_numbers(self._slicer)
        near = nearest_in_text(search.text, list(search.examples), self._topic, known, ROOMS[room])
        if len(search.text.strip()) <= SHORT_TEXT or not (
            wrong := wrong_numbers(search.text, search.patterns)
        ):
            return near
        proved = f"it would match with another number in place of {listed(wrong, 'or')}"
        return f"{proved}; {near}" if near else proved

    def _clause(self, cause: Cause, room: int) -> str:
        search = cause.search
        if search is None:
            return cause.text
        if search.any_one:
            text = f"{search.where} needs one of {spoiler(listed(search.sought, 'or', room))}"
        else:
            text = f"{search.where} lacks {spoiler(listed(search.sought, 'and', room))}"
        if (search, room) not in self._nearest:
            self._nearest[search, room] = search.hint or self._near(search, room)
        near = self._nearest[search, room]
        return (f"{text}; {near}" if near else text) + cause.text


def _capitalised(clause: str) -> str:
    """A file's name keeps its case."""
    return clause[0].upper() + clause[1:] if OWN_WORDS.match(clause) else clause


def _early_return(slicer: Slicer, cause: Cause) -> str:
    jump = cause.decision.jump if cause.decision else None
    if not cause.decision or not jump or not isinstance(jump.node, ast.Return):
        return ""
    test = cause.decision.event
    if not isinstance(jump.value, dict) or not jump.value:
        return ""
    if not isinstance(test.node, ast.expr):
        return f" So the grader stopped early, at line {jump.node.lineno}."
    condition = source(test.node, 70)
    if any(isinstance(each, ast.Compare) for each in ast.walk(test.node)):
        condition = spoiler(condition)
    state = "true" if test.truth else "false"
    return f" The grader stopped early, at line {jump.node.lineno}, since {condition} was {state}."


@lru_cache(1)
def _task_numbers(slicer: Slicer) -> set[Any]:
    return numbers_in("\n".join(slicer.program.lines)) | numbers_in(slicer.files.given_text())
