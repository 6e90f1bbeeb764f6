"""Making work from what the grader looks for: its files, their fields, and the wanted values."""

from __future__ import annotations

import contextlib
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from ..context import Context
from ..formats import documents
from ..formats.documents import REPLY, Document, containers, leaves, replaced, suffix_of, value_at
from ..formats.patterns import sample_of
from ..running.folder import Work
from ..running.trials import Trial
from .repairs import repairs

Move = tuple[Any, list[Work]]
"""What identifies a step, and the ways of taking it."""

FILLER = "lorem"
MADE_UP = range(70_001, 79_001)
MADE_UP_LINE = re.compile(rf"{FILLER} 7\d{{4}}\n")
MAX_MOVES = 120
MAX_FILES = 12
MAX_ROWS = 60


def made_up_number(*identity: Any) -> int:
    """Unlikely to be an answer, and different for each place, so that it can be recognised."""
    return MADE_UP[zlib.crc32(repr(identity).encode()) % len(MADE_UP)]


def starting_content(name: str) -> list[bytes]:
    suffix, number = suffix_of(name), made_up_number(name)
    if suffix == ".json" or (suffix in documents.YAML and "yaml" in sys.modules):
        texts = ["{}", "[{}]", f'["{FILLER}"]', f'{{"{FILLER}": "{FILLER}"}}']
    elif suffix in documents.JSON_LINES:
        texts = ["{}\n"]
    elif suffix in documents.TABLES:
        gap = documents.TABLES[suffix]
        texts = [f"{FILLER}{gap}ipsum\n{number}{gap}{number + 1}\n"]
    else:
        texts = [f"{FILLER} {number}\n", f"{number}\n"]
    return [text.encode() for text in texts]


class Synthesis:
    """A greedy search. It keeps a step that scores more, or that reaches a test not seen before."""

    def __init__(self, context: Context, start: Trial, *, values_only: bool = False) -> None:
        self._context, self._values_only = context, values_only
        self.best = self._current = start
        self._tried: set[Any] = set()
        self._reached = dict(start.seen.coverage)
        self._paths = set(start.seen.sought) | start.seen.read

    def run(self, most_moves: int = MAX_MOVES) -> Trial:
        for _ in range(most_moves):
            move = next((each for each in self._moves() if each[0] not in self._tried), None)
            if move:
                self._tried.add(move[0])
                self._take(move)
            elif self._current is not self.best:
                self._current = self.best
            else:
                break
        return self.best

    def _take(self, move: Move) -> None:
        trials = [self._context.trials.run({**self._current.work, **each}) for each in move[1]]
        trial = max(trials, key=lambda each: (each.total, each.seen.steps, not each.raised))
        seen = trial.seen
        more = {e: n for e, n in seen.coverage.items() if n > self._reached.get(e, 0)}
        paths = (set(seen.sought) | {f"read {name}" for name in seen.read}) - self._paths
        goes_further = move[0][0] == "type" and seen.steps > self._current.seen.steps
        is_new = bool(more or paths or goes_further)
        if trial.total > self.best.total or (is_new and trial.total == self.best.total):
            self._current = trial
            if not trial.raised or self.best.raised:
                self.best = trial
        elif is_new and (trial.raised or seen.caught):
            self._current = trial  # the next step may supply what it failed on
        else:
            return
        self._reached.update(more)
        self._paths |= paths

    def _moves(self) -> Iterator[Move]:
        context, trial = self._context, self._current
        if not self._values_only:
            yield from self._new_files(stated=True)
        editable = context.documents(trial.work)
        if not self._values_only:
            yield from self._new_fields(editable)
        yield from self._wanted_values(editable)
        yield from self._wanted_text(editable)
        if not self._values_only:
            yield from self._wanted_lengths(editable)
            yield from self._other_values(editable)
            yield from self._other_shapes(editable)
            yield from self._new_files(stated=False)

    def _new_files(self, stated: bool) -> Iterator[Move]:
        context, trial = self._context, self._current
        if len(trial.work) >= MAX_FILES:
            return
        for name in context.missing_files(trial):
            if ("file", name) not in self._tried and context.given.has_path(name) == stated:
                # Right work may have the wanted content under another name.
                own = list(context.files_of({}).values())[:4]
                yield ("file", name), [{name: data} for data in (*own, *starting_content(name))]
        for name in context.edited_inputs if stated and not context.is_solved else ():
            data = context.folder.original.get(name)
            document = context.document(name, data) if data and name in trial.seen.read else None
            if document and document.is_tree and name not in trial.work:
                yield ("file", name), [{name: data}]
        if stated and context.source.reads_reply and REPLY not in trial.work:
            yield ("file", REPLY), [{REPLY: data} for data in starting_content(REPLY)]

    def _new_fields(self, editable: dict[str, Document]) -> Iterator[Move]:
        fields = self._current.seen.fields
        missed = [each for each, (is_there, _) in fields.items() if not is_there]
        missed.sort(key=lambda each: not self._context.given.has_name(each[1]))
        for (file, path), name in missed:
            identity = ("field", file, path, name)
            if identity in self._tried or not (document := editable.get(file)):
                continue
            number = made_up_number(file, path, name)
            with contextlib.suppress(LookupError, TypeError, AttributeError):
                if document.form == "table":
                    tables = self._with_column(document, name, number)
                    yield identity, [{file: document.bytes_of(rows)} for rows in tables]
                    continue
                word = f"{FILLER}{number}"
                values = [number, word, [word], [{}], {}, True, *self._siblings(document, path)]
                yield identity, [{file: document.having((*path, name), each)} for each in values]

    def _with_column(self, document: Document, name: str, number: int) -> Iterator[list[Any]]:
        rows = [_without_filler(row) for row in document.value]
        yield [{**row, name: number + at} for at, row in enumerate(rows)]
        for other in document.header[:8] if self._context.is_solved else ():
            yield [{**row, name: row.get(other, "")} for row in rows]

    def _siblings(self, document: Document, path: documents.Path) -> list[Any]:
        """Right work may have the wanted value under another name."""
        return list(value_at(document.value, path).values())[:8] if self._context.is_solved else []

    def _wanted_values(self, editable: dict[str, Document]) -> Iterator[Move]:
        for left, right in self._current.seen.pairs:
            identity = ("value", repr(left)[:300], repr(right)[:300])
            if identity in self._tried:
                continue
            ways: list[Work] = [
                {name: data}
                for name, document in editable.items()
                for found, wanted in ((left, right), (right, left))
                for data in repairs(document, found, wanted)
            ]
            if ways:
                yield identity, ways[:6]
            self._tried.add(identity)

    def _wanted_text(self, editable: dict[str, Document]) -> Iterator[Move]:
        for needle in self._current.seen.needles:
            identity = ("text", needle.sought)
            if identity in self._tried or not (sample := sample_of(needle.sought)):
                continue
            ways: list[Work] = []
            haystack = needle.haystack.strip().lower()
            for name, document in editable.items():
                if document.form == "text":
                    if document.value and document.value[0].strip().lower() in haystack:
                        ways.append({name: document.bytes_of([*document.value, sample])})
                        if len(document.value) == 1:
                            ways.append({name: document.bytes_of([sample])})
                    continue
                for path, value in leaves(document.value):
                    if str(value).strip().lower() == haystack:
                        ways += [
                            {name: document.having(path, v)} for v in (f"{value} {sample}", sample)
                        ]
                        break
            if ways:
                yield identity, ways[:4]

    def _wanted_lengths(self, editable: dict[str, Document]) -> Iterator[Move]:
        for pair in self._current.seen.lengths:
            found, wanted = sorted(pair)
            if ("length", pair) in self._tried or not 0 < found < wanted <= MAX_ROWS:
                continue
            ways: list[Work] = [
                {name: document.having(path, _lengthened(value, length))}
                for name, document in editable.items()
                for path, value in containers(document.value, 200)
                if isinstance(value, list) and value and found - len(value) in (0, 1)
                for length in (wanted - found + len(value), wanted + 1)
            ]
            if ways:
                yield ("length", pair), ways[:6]

    def _other_values(self, editable: dict[str, Document]) -> Iterator[Move]:
        """Once a later test is reached, a made-up value may prove to be of the wrong type."""
        for name, document in editable.items():
            if not document.is_tree or self._context.is_solved:
                continue
            for path, value in list(leaves(document.value))[:20]:
                number = made_up_number(name, path[:-1], *path[-1:])
                if value == number:
                    others: list[Any] = [f"{FILLER}{number}", number + 0.5, False, None, {}, [{}]]
                    yield ("type", name, path), [{name: document.having(path, v)} for v in others]
            for path, value in containers(document.value, 20):
                if path and value == [{}]:
                    words = [f"{FILLER}{made_up_number(name, path)}"]
                    yield ("words", name, path), [{name: document.having(path, words)}]

    def _other_shapes(self, editable: dict[str, Document]) -> Iterator[Move]:
        """A grader may ask nothing of an empty object, or want a list, or a bare number."""
        for name, document in editable.items():
            is_bare = document.is_tree and document.value == {}
            is_bare = is_bare or (document.form == "text" and MADE_UP_LINE.fullmatch(document.text))
            if is_bare and not self._context.is_solved:
                yield ("shape", name), [{name: data} for data in starting_content(name)[1:]]


def _without_filler(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in (FILLER, "ipsum")}


def _lengthened(items: list[Any], length: int) -> list[Any]:
    longer = list(items)
    for at in range(len(items), length):
        item = items[0]
        for path, value in leaves(items[0]):
            if re.fullmatch(rf"({FILLER} ?)?7\d{{4}}", str(value)):
                number = made_up_number(at, path)
                is_word = str(value).startswith(FILLER)
                item = replaced(item, path, f"{FILLER}{number}" if is_word else number)
        longer.append(item)
    return longer
