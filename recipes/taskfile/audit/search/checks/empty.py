"""Missing, empty, meaningless and malformed work."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from ..context import Context
from ..formats.documents import REPLY, YAML, Document, number_of, suffix_of, table_bytes
from ..running.folder import Work
from ..running.trials import Trial
from ..wording import listed, named, quoted
from ..work.synthesis import MAX_FILES, starting_content

NONSENSE = "Lorem ipsum dolor sit amet."
FILLER_LINES = 150
MAX_MALFORMED = 5


def outline(context: Context) -> Trial:
    """Placeholders for the files that the prompt names and the grader looks for, and the reply."""
    trial = context.attempt("Doing nothing", {})
    work: Work = {}
    for _ in range(MAX_FILES):
        missing = context.missing_files(trial)
        stated = [name for name in missing if context.given.has_path(name)]
        if not (names := stated or ([] if work else missing[:1])) or len(work) >= MAX_FILES:
            break
        work.update({name: starting_content(name)[0] for name in names[:MAX_FILES]})
        trial = context.trials.run(dict(work))
    if context.source.reads_reply:
        return context.trials.run({**work, REPLY: starting_content(REPLY)[0]})
    return trial


def check_empty(context: Context, base: Trial) -> None:
    """All the files at once, so that no key can have been earned by another one."""
    names = list(context.files_of(base.work))
    files = [name for name in names if name != REPLY]
    if files:
        action = f"An empty {files[0]}" if len(files) == 1 else f"Leaving {listed(files)} empty"
        _junk(context, base, "empty", action, dict.fromkeys(files, b""))
    for repeats in (1, FILLER_LINES) if names else ():
        text = "\n".join([NONSENSE] * repeats)
        amount = quoted(NONSENSE) if repeats == 1 else f"{quoted(NONSENSE)} {repeats} times"
        action = f"Writing only {amount} in {listed([named(name) for name in names])}"
        _junk(context, base, "nonsense", action, dict.fromkeys(names, f"{text}\n".encode()))


def check_hollow(context: Context, base: Trial) -> None:
    """Files of the right form with nothing in them."""
    documents = context.documents(base.work)
    forms = {name: list(hollow_forms(each)) for name, each in documents.items()}
    blank: Work = dict.fromkeys(context.files_of(base.work), b"")
    for turn in range(max(map(len, forms.values()), default=0)):
        chosen = {name: each[min(turn, len(each) - 1)] for name, each in forms.items() if each}
        parts = [f"{quoted(data.decode())} in {name}" for name, data in chosen.items()]
        _junk(context, base, "hollow", f"Writing only {listed(parts, 2)}", {**blank, **chosen})


def check_scrambled(context: Context, base: Trial) -> None:
    """As many rows as the work has, with every value wrong, and the other files empty."""
    blank: Work = dict.fromkeys(context.files_of(base.work), b"")
    for name, document in context.documents(base.work).items():
        if document.form != "text" and isinstance(document.value, list) and document.value:
            work = {**blank, name: document.bytes_of(_scrambled(document.value))}
            action = f"Filling the {len(document.value)} entries of {name} with `lorem` and 7301"
            trial = context.trials.run(work)
            for key in context.earned(trial, base):
                context.lead("junk_passes", key, action, trial, sort="scrambled")


def _scrambled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _scrambled(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_scrambled(each) for each in value]
    if number_of(value) is None:
        return "lorem"
    return "7301" if isinstance(value, str) else 7301


def hollow_forms(document: Document) -> Iterator[bytes]:
    value = document.value
    if document.form == "table":
        yield table_bytes(document.name, [document.header])
    elif document.is_tree and isinstance(value, (dict, list)):
        yield b"{}" if isinstance(value, dict) else b"[]"
        if isinstance(value, dict) and any(isinstance(v, (dict, list)) for v in value.values()):
            yield document.bytes_of({name: _emptied(each) for name, each in value.items()})


def _emptied(value: Any) -> Any:
    return type(value)() if isinstance(value, (dict, list)) else None


def _junk(context: Context, base: Trial, sort: str, action: str, work: Work) -> None:
    trial = context.attempt(action, work)
    for key in context.earned(trial, base):
        context.lead("junk_passes", key, action, trial, sort=sort)


def check_malformed(context: Context, base: Trial) -> None:
    """One file at a time, with the others as they are."""
    if context.is_solved:
        context.attempt("Doing nothing", context.undone)
    original = context.folder.original
    to_edit: Work = {name: original[name] for name in context.edited_inputs if name in original}
    documents = context.documents({**to_edit, **base.work})
    files = context.files_of({**to_edit, **base.work})
    for name in list(files)[:MAX_MALFORMED]:
        if name not in context.edited_inputs:
            context.attempt(f"Work without {named(name)}", {**base.work, name: None})
        if name != REPLY:
            context.attempt(f"An empty {name}", {**base.work, name: b""})
        if name in documents:
            for action, data in _malformed(documents[name]):
                context.attempt(action, {**base.work, name: data})
        else:
            half = files[name][: len(files[name]) // 2]
            context.attempt(f"Half of {named(name)}", {**base.work, name: half})


def _malformed(document: Document) -> Iterator[tuple[str, bytes]]:
    name = named(document.name)
    texts = [NONSENSE]
    if document.form in ("json", "jsonl") or suffix_of(document.name) in YAML:
        texts += ["[]", "{}", "null", "[1]", '{"a": ', json.dumps(NONSENSE)]
    for text in texts:
        yield f"Writing only {quoted(text)} in {name}", f"{text}\n".encode()
    if document.form == "table" and document.value:
        rows = [document.header, *(list(row.values()) for row in document.value)]
        tables = {
            "a row that is too short": [*rows[:-1], rows[-1][:1]],
            "a row that is too long": [*rows[:-1], [*rows[-1], "x"]],
            f"no column {quoted(document.header[-1])}": [row[:-1] or ["x"] for row in rows],
            f"no column {quoted(document.header[0])}": [row[1:] or ["x"] for row in rows],
        }
        for fault, table in tables.items():
            yield f"Writing {name} with {fault}", table_bytes(document.name, table)
    elif document.form == "text" and len(document.value) > 1:
        yield f"Writing only the first line of {name}", document.bytes_of(document.value[:1])
