"""Names that the grader needs and the solver is not given.

The proof is two pieces of work that differ only in the name.
"""

from __future__ import annotations

import re
from typing import Any

from ..context import Context
from ..formats.documents import REPLY, Document, nodes, suffix_of
from ..given import CONVENTIONAL
from ..running.folder import Work
from ..running.trials import Trial

MAX_NAMES = 8
NAME = re.compile(r"[^\W\d][\w -]*")


def check_unstated(context: Context, base: Trial) -> None:
    if context.lacks_inputs or not base.scores:
        return
    files = context.files_of(base.work)
    unstated = [(name, context.given.unstated_part(name)) for name in files if name != REPLY]
    for name, part in [each for each in unstated if each[1] and each[1] in context.source.code][
        :MAX_NAMES
    ]:
        _check_file(context, base, name, part, files[name])
    if context.given.has_binary_input:
        return
    for name, document in context.documents(base.work).items():
        if name.rpartition("/")[2].lower() in CONVENTIONAL or document.form == "text":
            continue
        objects = [each for _, each in nodes(document.value) if isinstance(each, dict)]
        if document.form == "yaml":  # a tool's configuration has the names that its manual gives
            objects = [each for each in objects if _lists_fields(context, each)]
        fields = [
            field
            for field in dict.fromkeys(field for each in objects for field in each)
            if field in context.source.strings and NAME.fullmatch(field)
        ]
        for field in [each for each in fields if not context.given.has_name(each)][:MAX_NAMES]:
            _check_field(context, base, document, field)


def _lists_fields(context: Context, fields: dict[str, Any]) -> bool:
    """Whether the prompt spells out half of these fields, and so seems to give them all."""
    stated = [name for name in fields if f"`{name}`" in context.given.prompt]
    return 2 * len(stated) >= len(fields)


def _check_file(context: Context, base: Trial, name: str, part: str, data: bytes) -> None:
    def moved(to: str) -> Trial:
        work: Work = {**base.work, name: None, to: data}
        return context.trials.run(work)

    is_file = name.endswith(part)
    other = (
        name.replace(part, f"other{suffix_of(part)}") if is_file else name.replace(f"{part}/", "")
    )
    renamed = moved(other)
    stated = [each for each in context.missing_files(renamed) if context.given.has_path(each)]
    stated += [each for each in context.files_of(base.work) if context.given.has_path(each)]
    stated += [REPLY] if context.source.reads_reply else []
    others = [moved(each) for each in list(dict.fromkeys(stated))[:MAX_NAMES]]
    key = _needing_key(base, renamed, others)
    if key and not any(each.get("name") == part for each in context.leads):
        action = f"Saving {name} as {other}"
        line = min(
            (
                node.lineno
                for text, found in context.source.strings.items()
                if part in text.split("/")
                for node in found
            ),
            default=0,
        )
        line = line or base.seen.sought.get(name) or context.source.line_of(key)
        what = "file" if is_file else "folder"
        context.lead("unstated", key, action, renamed, base, name=part, what=what, line=line)


def _check_field(context: Context, base: Trial, document: Document, field: str) -> None:
    def called(new: str) -> Trial:
        data = document.bytes_of(_renamed(document.value, field, new))
        return context.trials.run({**base.work, document.name: data})

    renamed = called("other")
    stated = sorted(
        (is_there, name)
        for trial in (renamed, base)
        for ((file, _), name), (is_there, _) in trial.seen.fields.items()
        if file == document.name and context.given.has_name(name)
    )
    # Made-up work may have a stated name too, with a value that the grader passes over.
    names = (name for is_there, name in stated if not (is_there and context.is_solved))
    others = [called(name) for name in list(dict.fromkeys(names))[:MAX_NAMES]]
    if key := _needing_key(base, renamed, others):
        what = "column" if document.form == "table" else "field"
        action = f"Giving that {what} of {document.name} another name"
        lines = (line for (_, name), (_, line) in base.seen.fields.items() if name == field)
        line = next(lines, context.source.strings[field][0].lineno)
        context.lead("unstated", key, action, renamed, base, name=field, what=what, line=line)


def _needing_key(base: Trial, renamed: Trial, others: list[Trial]) -> str:
    """A key that is lost under every name which the solver could have known."""
    lost = [key for key in renamed.keys_below(base) if base.score(key) > 0]
    return next((key for key in lost if all(o.score(key) < base.score(key) for o in others)), "")


def _renamed(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_renamed(each, old, new) for each in value]
    if not isinstance(value, dict):
        return value
    kept = {name: each for name, each in value.items() if name != new or old not in value}
    return {new if name == old else name: _renamed(each, old, new) for name, each in kept.items()}
