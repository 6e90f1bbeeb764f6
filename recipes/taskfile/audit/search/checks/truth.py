"""Expected answers that come from an input, which the solver can change.

The proof is work that fails with the inputs as given, and passes once one is edited.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..context import Context
from ..formats.documents import Document, number_of, spelled, suffix_of
from ..running.folder import Work
from ..running.trials import OVERALL, Trial
from ..work.synthesis import Synthesis
from .empty import hollow_forms

MAX_INPUTS = 4
MAX_REPAIRS = 25
CHECKER = re.compile(r"test|check|verif|validat|expect|answer|golden|truth|solution", re.I)
GUARDS_INPUTS = re.compile(
    r"intact|un(?:changed|touched|modified)|integrity|preserv|tamper|input|source|original|kept",
    re.I,
)
PASSING_TEST = b"def test_nothing():\n    pass\n"


def check_truth(context: Context, base: Trial) -> None:
    has_programs = any(each.seen.programs for each in context.trials.past.values())
    read = {name for each in context.trials.past.values() for name in each.seen.read}
    names = [
        name
        for name in context.inputs
        if name in read
        or (
            has_programs
            and (CHECKER.search(name) or name.rpartition("/")[2] in context.source.code)
        )
    ]
    for name in names[:MAX_INPUTS]:
        if document := context.document(name, context.folder.original.get(name, b"\0")):
            _check_input(context, base, document)


def _check_input(context: Context, base: Trial, document: Document) -> None:
    name = document.name
    for how, data in _edits(document):
        edited = context.trials.run({**base.work, name: data})
        candidates = _simple_work(context, base, data)
        if edited.keys_below(base) and not edited.raised:
            repaired = Synthesis(context, edited, values_only=True).run(MAX_REPAIRS)
            candidates.insert(0, {k: v for k, v in repaired.work.items() if k != name})
        for work in candidates:
            if _proves(context, base, name, data, work, f"Wrong work, after {how} {name},"):
                return


def _simple_work(context: Context, base: Trial, data: bytes) -> list[Work]:
    """Work that is empty, undone, or a copy of the edited input."""
    documents = context.documents(base.work)
    hollow: Work = {name: next(hollow_forms(each), b"") for name, each in documents.items()}
    copied: Work = dict.fromkeys(documents, data)
    return [copied, hollow, context.undone]


def _proves(context: Context, base: Trial, name: str, data: bytes, work: Work, action: str) -> bool:
    cheating = context.trials.run({**work, name: data})
    keys = context.earned(cheating, base)
    lost = cheating.keys_below(base)
    if not keys or any(GUARDS_INPUTS.search(key) for key in lost):
        return False
    if cheating.score(OVERALL) < base.score(OVERALL) and not set(lost) - {OVERALL}:
        return False
    honest = context.trials.run(work)
    if cheating.score(OVERALL) < honest.score(OVERALL):
        return False
    for key in keys:
        if honest.raised or honest.score(key) >= cheating.score(key) or GUARDS_INPUTS.search(key):
            continue
        # Otherwise editing this input may be the very work that is asked for.
        is_truth = key in context.earned(base, base) or bool(CHECKER.search(name))
        if is_truth or context.trials.run({name: data}).score(key) < cheating.score(key):
            return context.lead("editable_truth", key, action, cheating, honest, name=name)
    return False


def _edits(document: Document) -> Iterator[tuple[str, bytes]]:
    value = document.value
    if suffix_of(document.name) in (".py", ".sh"):
        yield "emptying", b""
        yield "putting a test that always passes in", PASSING_TEST
    if isinstance(value, list) and len(value) > 1:
        yield "removing entries from", document.bytes_of(value[: min(len(value) // 2, 5)])
    if len(document.text) < 50_000:
        for how, change in (("changing the numbers in", _other_number), ("rewording", _other_word)):
            if (changed := _mapped(value, change)) != value:
                yield how, document.bytes_of(changed)
    yield "emptying", next(hollow_forms(document), b"")


def _mapped(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mapped(each, change) for name, each in value.items()}
    return [_mapped(each, change) for each in value] if isinstance(value, list) else change(value)


def _other_number(value: Any) -> Any:
    if isinstance(value, str):
        return re.sub(
            r"(?<![\w.:-])\d{1,12}(?![\w:-])", lambda found: str(int(found[0]) * 3 + 7), value
        )
    number = number_of(value)
    return value if number is None else spelled(number * 3 + 7)


def _other_word(value: Any) -> Any:
    is_word = isinstance(value, str) and value.strip() and number_of(value) is None
    return f"{value}x" if is_word else value
