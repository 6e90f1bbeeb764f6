"""Edits that would make a grader's failed comparisons succeed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..formats.documents import (
    Document,
    Path,
    leaves,
    nodes,
    number_of,
    replaced,
    spelled,
    table_bytes,
)

COLLECTIONS = (list, tuple, set, frozenset, dict)
MAX_NODES = 3000
MAX_ENTRIES = 500


def repairs(document: Document, found: Any, wanted: Any) -> Iterator[bytes]:
    """The document with `wanted` where it has `found`."""
    try:
        if isinstance(found, COLLECTIONS) and isinstance(wanted, COLLECTIONS):
            yield from _collection_repairs(document, found, wanted)
        elif found is not None and wanted is not None:
            yield from islice(_value_repairs(document, found, wanted), 3)
    except (TypeError, ValueError, LookupError, AttributeError):
        return  # this form of file can't hold the wanted value


def _plain(value: Any) -> Any:
    """The same for a value before and after a grader has cleaned it."""
    number = number_of(value)
    if number is not None:
        return round(number, 6)
    return value.strip().casefold() if isinstance(value, str) else value


def _value_repairs(document: Document, found: Any, wanted: Any) -> Iterator[bytes]:
    if isinstance(found, bytes) and isinstance(wanted, bytes):
        if found.strip() == document.text.encode().strip():
            yield wanted
        return
    if not isinstance(wanted, (str, int, float, *COLLECTIONS)):
        wanted = spelled(float(wanted))
    plain = _plain(found)
    if isinstance(wanted, str) and plain == _plain(document.text):
        yield wanted.encode(errors="replace")
    for path, value in islice(leaves(document.value), MAX_NODES):
        if _plain(value) == plain:
            yield document.having(path, wanted)
    if document.form == "text" and plain != "" and not isinstance(wanted, COLLECTIONS):
        word = re.escape(str(spelled(plain) if isinstance(plain, float) else plain))
        text, count = re.subn(rf"(?i)(?<![\w.]){word}(?!\w)", lambda _: str(wanted), document.text)
        if count:
            yield text.encode(errors="replace")


def _collection_repairs(document: Document, found: Any, wanted: Any) -> Iterator[bytes]:
    if len(wanted) > MAX_ENTRIES:
        return
    if document.form == "table":
        if list(found) == document.header or found == set(document.header):
            names = _entries(wanted)
            cells = [*document.value[0].values(), *names][: len(names)]
            yield table_bytes(document.name, [names, cells])
            return
        if isinstance(found, list) and found[:1] == [document.header]:
            yield table_bytes(document.name, list(wanted))
            return
    if document.form == "text" and not isinstance(found, dict) and found:
        pieces = (document.text.split(), [line.strip() for line in document.value])
        if any(sorted(map(str, found)) == sorted(each) for each in pieces):
            yield document.bytes_of(_entries(wanted))
            return
    for path, value in islice(nodes(document.value), MAX_NODES):
        if isinstance(value, (dict, list)) and value == found:
            yield document.having(path, wanted)
            return
    if not found:
        return
    row = [_plain(each) for each in _flat(found)] if isinstance(found, tuple) else []
    for path, value in islice(nodes(document.value), MAX_NODES):
        if row and path and isinstance(value, dict) and (places := _places(value, row)):
            yield document.having(path, _filled(value, places, wanted))
            break
    model = [_plain(each) for each in _flat(_entries(found)[0])]
    for path, value in islice(nodes(document.value), MAX_NODES):
        if isinstance(value, dict) and isinstance(found, dict) and found.keys() == value.keys():
            yield document.having(path, dict(wanted))
        for item in value[:MAX_ENTRIES] if isinstance(value, list) else ():
            if places := _places(item, model):
                yield document.having(path, [_filled(item, places, e) for e in _entries(wanted)])
                return


def _entries(collection: Any) -> list[Any]:
    if isinstance(collection, dict):
        return list(collection.items())
    is_set = isinstance(collection, (set, frozenset))
    return sorted(collection, key=repr) if is_set else list(collection)


def _flat(value: Any) -> list[Any]:
    if not isinstance(value, COLLECTIONS):
        return [value]
    inner = value.values() if isinstance(value, dict) else _entries(value)
    return [leaf for each in inner for leaf in _flat(each)]


def _places(item: Any, model: list[Any]) -> list[Path]:
    """Where the item has each of the values. Empty if it lacks one."""
    own = {_plain(value): path for path, value in leaves(item)}
    return [own[value] for value in model] if all(value in own for value in model) else []


def _filled(item: Any, places: list[Path], entry: Any) -> Any:
    for path, value in zip(places, _flat(entry)):
        item = replaced(item, path, value)
    return item
