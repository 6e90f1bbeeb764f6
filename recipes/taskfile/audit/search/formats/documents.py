"""Files as values that can be edited: JSON as it parses, a table as rows, text as lines."""

from __future__ import annotations

import csv
import io
import json
import math
import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

Path = tuple[Any, ...]

REPLY = ""
"""The name under which work holds the reply, as if it were a file."""
TABLES = {".csv": ",", ".tsv": "\t"}
JSON_LINES = (".jsonl", ".ndjson")
YAML = (".yaml", ".yml")
BINARY = frozenset(
    {".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".xlsx", ".docx", ".pptx", ".zip", ".gz"}
    | {".tar", ".db", ".sqlite", ".mp3", ".mp4", ".wav", ".parquet", ".pkl", ".npy", ".pyc"}
)
MAX_DOCUMENT_BYTES = 1024 * 1024
REMOVED = object()


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def is_text(name: str, data: bytes) -> bool:
    return suffix_of(name) not in BINARY and b"\0" not in data and "\ufffd" not in text_of(data)


def table_of(name: str, data: bytes) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text_of(data), newline=""), delimiter=TABLES[suffix_of(name)])
    return [row for row in reader if row]


def table_bytes(name: str, rows: list[Any], quoting: Any = csv.QUOTE_MINIMAL) -> bytes:
    out, delimiter = io.StringIO(), TABLES[suffix_of(name)]
    csv.writer(out, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    return out.getvalue().encode(errors="replace")


class Document:
    """`form` is json, yaml, jsonl, table or text. A table's value is a dict for each row."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.text = name, text_of(data)
        self.header: list[str] = []
        self.form = "text"
        self.value: Any = self.text.splitlines()
        suffix = suffix_of(name)
        try:
            if suffix in TABLES and (rows := table_of(name, data)):
                self.header, self.form = rows[0], "table"
                self.value = [dict(zip(rows[0], row)) for row in rows[1:]]
            elif suffix in JSON_LINES:
                self.value = [json.loads(line) for line in self.value if line.strip()]
                self.form = "jsonl"
            elif suffix == ".json":
                self.value, self.form = json.loads(self.text), "json"
            elif suffix in YAML and (parsed := _yaml_value(self.text)) is not None:
                self.value, self.form = parsed, "yaml"
        except (ValueError, csv.Error, RecursionError):
            pass  # it stays text

    @property
    def is_tree(self) -> bool:
        return self.form in ("json", "yaml")

    def bytes_of(self, value: Any) -> bytes:
        """Raises TypeError or ValueError if this form of file can't hold the value."""
        if self.form == "table":
            if not all(isinstance(row, dict) for row in value):
                raise TypeError("not rows")
            header = list(dict.fromkeys(name for row in value for name in row)) or self.header
            rows = [[row.get(name, "") for name in header] for row in value]
            return table_bytes(self.name, [header, *rows])
        if self.form == "json":
            text = json.dumps(value, ensure_ascii=False, default=_listed)
        elif self.form == "yaml":
            plain = json.loads(json.dumps(value, default=_listed))
            text = sys.modules["yaml"].safe_dump(plain, sort_keys=False, allow_unicode=True)
        elif self.form == "jsonl":
            text = "".join(json.dumps(each, default=_listed) + "\n" for each in value)
        else:
            text = "".join(f"{line}\n" for line in value)
        return text.encode(errors="replace")

    def having(self, path: Path, new: Any) -> bytes:
        return self.bytes_of(replaced(self.value, path, new))


def _yaml_value(text: str) -> Any:
    """None unless the grader uses PyYAML, and the text is a mapping or list that JSON can hold."""
    if not (yaml := sys.modules.get("yaml")):
        return None
    try:
        if any(isinstance(each, yaml.AliasEvent) for each in yaml.parse(text)):
            return None
        value = yaml.safe_load(text)
        is_plain = isinstance(value, (dict, list)) and json.loads(json.dumps(value)) == value
    except (yaml.YAMLError, TypeError):
        return None
    return value if is_plain else None


def _listed(value: Any) -> list[Any]:
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    raise TypeError("not JSON")


def replaced(whole: Any, path: Path, new: Any) -> Any:
    """A copy with `new` at the path. REMOVED takes the entry out."""
    if not path:
        return new
    copy = whole.copy()
    inner = replaced(whole[path[0]], path[1:], new) if path[1:] else new
    if inner is REMOVED:
        del copy[path[0]]
    else:
        copy[path[0]] = inner
    return copy


def value_at(whole: Any, path: Path) -> Any:
    for step in path:
        whole = whole[step]
    return whole


def nodes(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if isinstance(value, (dict, list)) and len(path) < 12:
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(each, (*path, step))


def containers(value: Any, most: int) -> Iterator[tuple[Path, Any]]:
    return islice((each for each in nodes(value) if isinstance(each[1], (dict, list))), most)


def leaves(value: Any) -> Iterator[tuple[Path, Any]]:
    return (each for each in nodes(value) if not isinstance(each[1], (dict, list)))


def field_of(path: Path) -> str:
    """The innermost name on the path."""
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def number_of(value: Any) -> float | None:
    """The finite number that a value is or spells."""
    if isinstance(value, (bool, bytes)):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def spelled(number: float) -> int | float:
    return int(number) if number == int(number) else round(number, 6)
