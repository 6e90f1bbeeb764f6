"""Rewrites of right work that change nothing which the prompt fixes."""

from __future__ import annotations

import codecs
import csv
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from ..context import Context
from ..formats.documents import REPLY, YAML, Document, containers, suffix_of, table_bytes, table_of
from ..running.trials import Trial
from ..wording import listed

PLAIN_TEXT = (".txt", ".md", ".markdown", ".rst", ".log", ".html", ".ics", *YAML, "")
SETTINGS = (".ini", ".cfg", ".toml")
HIDDEN_FILE = ".DS_Store"
LEAVES_FREE = re.compile(
    r"\b(?:any|either|whichever|whatever) (?:\w+ )?(?:order|line|spac|indent|enc)"
    r"|(?:n't|not) matter|up to you|is free|are fine",
    re.I,
)
ANY_ORDER = re.compile(r"any order|order\b[^.]*(?:n't|not) matter", re.I)
BYTES = r"byte[- ]for[- ]byte|\bbytes\b|verbatim|identical|checksum|\bhash|sha-?\d|\bmd5|canonical"
EXACT_TEXT = r"\bexact(?:ly)?\b(?! (?:\d|one|two|three|four|five|six|th\w+ (?:col|field|key|head)))"
FIXED_BY = {
    "line ends": r"\b(?:CR)?LF\b|line[- ]?(?:end|break|termin)|newline|\bunix\b|\\n|換行|换行",
    "last line end": r"newline|line[- ]?(?:end|break|termin)|trailing"
        r"|ends? (?:with|in)\b|\\n|換行|换行",
    "mark": r"\bBOM\b|byte[- ]order|\bASCII\b|first (?:byte|char)"
        r"|(?:start|begin)(?:s|ning|ing)? with",
    "spacing": r"indent|compact|minif|(?:one|single)[- ]line|pretty|white ?space"
        r"|\bspac(?:es|ing)|縮排|缩进",
    "key order": r"(?:key|field|propert|member).*\b(?:order|sort)"
        r"|\b(?:order|sort).*(?:key|field|propert)|th(?:is|at) order",
    "row order": r"\border|\bsort|\brank|scending|chronolog|alphabet|排序",
    "list order": r"\bsort|\brank|scending|chronolog|alphabet|排序",
    "quotes": r"quot|引號|引号",
    "other files": r"(?:nothing|anything) else|no (?:other|extra|stray|more|additional|hidden)"
        r"|any other file|\bonly (?:\w+ ){0,2}files?|hidden|dot-?file|\btidy|\bclean\b"
        r"|(?:contain|hold)s? (?:only|exactly)|exactly \w+ files?|多餘|多余|其他文件",
}  # fmt: skip
KEEPS_REST = r"unchanged|untouched|preserv|\bkeep|\bleave|(?:nothing|anything) else|\bonly\b"


def check_fragile(context: Context, base: Trial) -> None:
    sentences = re.split(r"(?<=[.!?;])\s+|\n\s*\n", context.given.prompt)
    binding = [" ".join(each.split()) for each in sentences if not LEAVES_FREE.search(each)]

    def is_fixed(pattern: str) -> bool:
        return any(re.search(pattern, each, re.I) for each in binding)

    def attempt(what: str, files: dict[str, bytes]) -> bool:
        trial = context.trials.run({**base.work, **files})
        if keys := trial.keys_below(base):
            context.lead("fragile", keys[0], f"The right work with {what}", trial, base)
        return bool(keys)

    copies = [context.folder.original.get(name) for name in context.inputs]
    copies += context.originals.values()
    for name, document in context.documents(base.work).items():
        data = context.folder.original.get(name, b"")
        if name == REPLY or not data.strip() or data in copies or is_fixed(BYTES):
            continue
        if document.form == "text" and is_fixed(EXACT_TEXT):
            continue
        if name in context.edited_inputs and is_fixed(KEEPS_REST):
            continue
        faulted = set()
        for detail, what, rewritten in _rewrites(context, document, data):
            if rewritten == data or detail in faulted or is_fixed(FIXED_BY[detail]):
                continue
            if attempt(what, {name: rewritten}):
                faulted.add(detail)
    if not is_fixed(FIXED_BY["other files"]):
        folders = sorted({os.path.dirname(name) for name in context.work_files})[:8]
        hidden = [os.path.join(folder, HIDDEN_FILE) for folder in folders]
        if hidden:
            attempt(
                f"the hidden file {listed(hidden)} beside it",
                dict.fromkeys(hidden, b"\0\0\0\1Bud1"),
            )


def _rewrites(
    context: Context, document: Document, data: bytes
) -> Iterator[tuple[str, str, bytes]]:
    name = document.name
    if suffix_of(name) in SETTINGS:
        tight = re.sub(rb"(?m)^([\w.-]+) = ", rb"\1=", data)
        yield "spacing", f"no spaces around `=` in {name}", tight
        return
    if document.form == "text" and (suffix_of(name) not in PLAIN_TEXT or data.startswith(b"#!")):
        return
    if document.form == "text" and not suffix_of(name) and name != name.lower():
        return  # such as a Makefile, whose program cares
    unix = data.replace(b"\r\n", b"\n")
    if suffix_of(name) != ".ics":  # its standard fixes them
        yield "line ends", f"CRLF line ends in {name}", unix.replace(b"\n", b"\r\n")
        yield "line ends", f"LF line ends in {name}", unix
    if data.endswith(b"\n"):
        yield "last line end", f"no line end after the last line of {name}", data.rstrip(b"\r\n")
    else:
        yield "last line end", f"a line end after the last line of {name}", data + b"\n"
    if not data.startswith(codecs.BOM_UTF8):
        yield "mark", f"a byte order mark (BOM) at the start of {name}", codecs.BOM_UTF8 + data
    if document.form == "json":
        yield from _json_rewrites(document, data)
        yield from _list_rewrites(context, document, data)
    elif document.form == "jsonl":
        yield from _json_lines_rewrites(document, data)
    elif document.form == "yaml":
        yield from _yaml_rewrites(document, data)
    elif document.form == "table":
        rows = table_of(name, data)
        end = b"\r\n" if b"\r\n" in data else b"\n"
        if table_bytes(name, rows).replace(b"\n", end) != data:
            return  # or the rewrite would change more than it says
        if suffix_of(name) == ".csv":
            quoted = table_bytes(name, rows, csv.QUOTE_ALL).replace(b"\n", end)
            yield "quotes", f"every cell of {name} in quotes", quoted
        if _order_is_free(context, rows):
            turned = table_bytes(name, [rows[0], *rows[:0:-1]]).replace(b"\n", end)
            yield "row order", f"the rows of {name} in reverse order", turned


def _order_is_free(context: Context, rows: list[list[str]]) -> bool:
    """An order that the prompt is silent on may still be implied, by the inputs or the subject."""
    return len(rows) > 2 and bool(ANY_ORDER.search(context.given.prompt))


def _json_rewrites(document: Document, data: bytes) -> Iterator[tuple[str, str, bytes]]:
    name, value = document.name, document.value
    end = data[len(data.rstrip()) :]
    styles: dict[str, dict[str, Any]] = {
        "on one line": {},
        "indented": {"indent": 2},
        "indented by four": {"indent": 4},
        "written without spaces": {"separators": (",", ":")},
    }
    written = {
        what: json.dumps(value, ensure_ascii=data.isascii(), **style).encode() + end
        for what, style in styles.items()
    }
    for what, rewritten in written.items():
        yield "spacing", f"the JSON of {name} {what}", rewritten
    own = next((styles[what] for what in styles if written[what] == data), {})
    turned = json.dumps(_turned(value), ensure_ascii=data.isascii(), **own).encode() + end
    if turned not in written.values():
        yield "key order", f"the keys of {name} in reverse order", turned


def _list_rewrites(
    context: Context, document: Document, data: bytes
) -> Iterator[tuple[str, str, bytes]]:
    """A list whose order the prompt leaves free: the nearest name before "any order" is its own."""
    prompt = context.given.prompt
    for said in ANY_ORDER.finditer(prompt):
        before = re.split(r"[.!?]\s", prompt[: said.start()])[-1]
        names = list(re.finditer(r"[`\"]([\w./-]+)[`\"]", before))
        if not names or re.search(r"\b(?:keys|fields|properties)\b", before[names[-1].end() :]):
            continue
        for path, value in containers(document.value, 200):
            own = path[-1] if path else document.name
            if isinstance(value, list) and value != value[::-1] and own == names[-1][1]:
                turned = document.having(path, value[::-1]) + data[len(data.rstrip()) :]
                where = f"`{own}` in {document.name}" if path else own
                yield "list order", f"the entries of {where} in reverse order", turned


def _json_lines_rewrites(document: Document, data: bytes) -> Iterator[tuple[str, str, bytes]]:
    end = data[len(data.rstrip()) :]
    for what, separators in (("without", (",", ":")), ("with", (", ", ": "))):
        lines = (
            json.dumps(each, ensure_ascii=data.isascii(), separators=separators)
            for each in document.value
        )
        rewritten = "\n".join(lines).encode(errors="replace") + end
        yield "spacing", f"the JSON of {document.name} written {what} spaces", rewritten


def _yaml_rewrites(document: Document, data: bytes) -> Iterator[tuple[str, str, bytes]]:
    turned = document.bytes_of(_turned(document.value))
    if document.bytes_of(document.value) == data:  # or the rewrite would change more than it says
        yield "key order", f"the keys of {document.name} in reverse order", turned


def _turned(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _turned(value[name]) for name in reversed(value)}
    return [_turned(each) for each in value] if isinstance(value, list) else value
