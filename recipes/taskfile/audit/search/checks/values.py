"""Passing work with one value made wrong, null or of another type."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..context import Context
from ..formats.documents import REMOVED, Document, Path, field_of, nodes, number_of, spelled
from ..running.trials import Trial
from ..wording import named, quoted
from ..work.synthesis import FILLER, MADE_UP

MAX_FIELDS = 16
MAX_NUMBERS = 12
EVERY_VALUE_UP_TO = 6
NUMBER = re.compile(r"(?<![\w.,-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w-]|[.,]\d)")


class Change(NamedTuple):
    sort: str
    """wrong, near, null, nan, flag, short or extra; or malformed, only for a crash."""
    words: str
    data: bytes


class Field(NamedTuple):
    field: str
    is_number: bool
    is_made_up: bool = False
    """The grader never asked for this value, so the field may be meant for any text."""
    is_filler: bool = False
    """Made-up text. The grader may take the value from another made-up field in its place."""
    within: str = ""
    """The list or the object that holds it."""
    beside: Sequence[str] = ()
    """Every field of the work."""


def check_values(context: Context, base: Trial) -> None:
    if not base.scores:
        return
    documents = context.documents(base.work)
    fields = {name: list(_fields(each)) for name, each in documents.items() if each.form != "text"}
    names = sorted({field_of(paths[0][0]) for groups in fields.values() for paths in groups})
    for name, document in documents.items():
        if document.form == "text":
            if context.is_solved or len(document.text.split()) == 1:
                _check_text(context, base, document)
            continue
        for paths in fields[name]:
            changes = [list(_changes(document, path, value)) for path, value in paths]
            path, number = paths[0][0], number_of(paths[0][1])
            field = Field(
                field_of(path),
                is_number=number is not None,
                is_made_up=not context.is_solved and number is not None and int(number) in MADE_UP,
                is_filler=not context.is_solved and FILLER in str(paths[0][1]),
                within=field_of(path[:-1]),
                beside=names,
            )
            _check(context, base, name, changes, field)


def _check(
    context: Context,
    base: Trial,
    name: str,
    places: list[list[Change]],
    field: Field,
) -> None:
    """`places` has the changes to each of several values of one field."""
    subject = "The right work" if context.is_solved else "Made-up work"
    runs = []
    for place, changes in enumerate(places):
        for change in changes:
            action = f"{subject} with {change.words}"
            work = {**base.work, name: change.data}
            # NaN is not JSON, so a grader that raises on it is not faulted.
            is_nan = change.sort == "nan"
            trial = context.trials.run(work) if is_nan else context.attempt(action, work)
            runs.append((place, change, action, trial))
    for key in context.earned(base, base):
        lowered = [
            (place, change.sort)
            for place, change, _, trial in runs
            if not trial.raised and trial.score(key) < base.score(key)
        ]
        value_checked = {place for place, sort in lowered if sort in ("wrong", "near", "extra")}
        if value_checked:
            context.checking_values.add(key)
        reported: set[str] = set()
        for place, change, action, trial in runs:
            if change.sort in ("malformed", *reported) or trial.score(key) < base.score(key):
                continue
            is_null = change.sort in ("null", "nan", "flag")
            if (place in value_checked) if is_null else not trial.keys_below(base):
                reported.add(change.sort)
                context.lead(
                    "junk_passes", key, action, trial, base,
                    sort=change.sort, **field._asdict(),
                    depends=bool(lowered), checks_value=bool(value_checked),
                )  # fmt: skip


def _fields(document: Document) -> Iterator[list[tuple[Path, Any]]]:
    """Some of the values of each field, or column."""
    fields: dict[Path, list[tuple[Path, Any]]] = {}
    for path, value in nodes(document.value):
        if value is not None and not isinstance(value, dict):
            shape = tuple(step if isinstance(step, str) else 0 for step in path)
            fields.setdefault(shape, []).append((path, value))
    groups = list(fields.values())
    half = MAX_FIELDS // 2
    for values in groups if len(groups) <= MAX_FIELDS else groups[:half] + groups[-half:]:
        few = len(values) <= EVERY_VALUE_UP_TO
        yield values if few else [values[0], values[len(values) // 2], values[-1]]


def _changes(document: Document, path: Path, value: Any) -> Iterator[Change]:
    is_table, name = document.form == "table", named(document.name)
    rows = [step + 1 for step in path if isinstance(step, int)]
    where = quoted(field_of(path)) if field_of(path) else "the value"
    where += f" of {'row' if is_table else 'entry'} {rows[0]}" if rows else ""

    def change(sort: str, new: Any) -> Change:
        old = value if is_table else json.dumps(value, ensure_ascii=False)
        shown = f"{new}" if is_table else json.dumps(new, ensure_ascii=False)
        words = f"{where} in {name} changed from {quoted(old, 30)} to {quoted(shown, 30)}"
        return Change(sort, words.replace("``", "nothing"), document.having(path, new))

    if isinstance(value, list):
        where = f"{where} in {name}" if path else name
        if len(value) > 1:
            yield Change(
                "short", f"the last entry of {where} left out", document.having(path, value[:-1])
            )
        if document.is_tree and not any(isinstance(each, (dict, list)) for each in value):
            extra = 7301 if value and number_of(value[0]) is not None else "lorem"
            yield Change(
                "extra", f"`{extra}` added to {where}", document.having(path, [*value, extra])
            )
        if path:
            yield Change(
                "malformed" if value else "null", f"{where} null", document.having(path, None)
            )
            yield Change("malformed", f"{where} a number", document.having(path, 7))
        return
    number = number_of(value)
    if isinstance(value, bool):
        yield change("wrong", not value)
        yield change("wrong" if value else "malformed", "false")
    elif number is not None:
        for sort, wrong in _wrong_numbers(number):
            yield change(sort, str(wrong) if isinstance(value, str) else wrong)
        if number in (0, 1) and not isinstance(value, str):
            yield change("flag", bool(number))
        if isinstance(value, float):
            yield change("nan", math.nan)
        yield change("malformed", "lorem")
    else:
        yield change("wrong", "lorem")
        if value and not is_table:
            yield change("null", "")
    yield change("null", "" if is_table else None)
    if not is_table and path:
        yield change("malformed", [value])
        if isinstance(value, str):
            yield change("malformed", 7)
        if isinstance(path[-1], str):
            yield Change("null", f"{where} left out of {name}", document.having(path, REMOVED))


def _wrong_numbers(number: float) -> Iterator[tuple[str, float]]:
    """Far above and below, with the right digits still inside it; then off by a quarter."""
    own = spelled(number)
    yield (
        "wrong",
        spelled(number * 10 + 7) if isinstance(own, int) else spelled(float(f"9{abs(own):f}")),
    )
    if number:
        yield "wrong", 0
        yield "wrong", -own
        yield "near", own + max(abs(own) // 4, 1) if isinstance(own, int) else spelled(own * 1.25)


def _check_text(context: Context, base: Trial, document: Document) -> None:
    text, name = document.text, named(document.name)
    for written in list(dict.fromkeys(NUMBER.findall(text)))[:MAX_NUMBERS]:

        def change(sort: str, new: str, written: str = written) -> Change:
            changed = NUMBER.sub(lambda found: new if found[0] == written else found[0], text)
            return Change(sort, f"{written} in {name} changed to {quoted(new)}", changed.encode())

        wrong = _wrong_numbers(float(written.replace(",", "")))
        changes = [change(sort, str(number)) for sort, number in wrong if number >= 0]
        changes.append(change("malformed", "lorem"))
        _check(context, base, document.name, [changes], Field(written, is_number=True))
    lines = [line for line in document.value if line.strip()]
    if not context.is_solved:
        return
    if lines and all(len(line.split()) <= 2 for line in lines) and not re.search(r"[#:=]", text):
        changes = [
            Change(
                "wrong",
                f"{quoted(line)} in {name} changed to `lorem`",
                text.replace(line, "lorem").encode(),
            )
            for line in dict.fromkeys((lines[0], lines[-1]))
            if not NUMBER.search(line)
        ]
        if len(lines) > 1:
            changes.append(
                Change("short", f"the last line of {name} left out", document.bytes_of(lines[:-1]))
            )
            changes.append(
                Change(
                    "extra",
                    f"the line `lorem` added to {name}",
                    document.bytes_of([*lines, "lorem"]),
                )
            )
        _check(context, base, document.name, [changes], Field("", is_number=False))
