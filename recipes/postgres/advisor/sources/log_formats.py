"""The entries of a server log, written as stderr, csvlog or jsonlog."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from recipes.core.system.problems import BadInput

# The places of csvlog's columns. Later versions only add columns at the end.
_DATABASE, _PROCESS, _LEVEL, _MESSAGE, _DETAIL = 2, 3, 11, 13, 14
_CSV_ROW = re.compile(
    r'^"?\d{4}-\d\d-\d\d [\d:.]+ [^\s,;"]+"?([,;\t])(?:[^,;\t\n]*\1){2} ?"?\d[\d.]*"?\1',
    re.MULTILINE,
)
_JSON_ROW = re.compile(r'^ *\{.*"error_severity" *:', re.MULTILINE)
_LEVEL_MARK = re.compile(
    r"\b(LOG|DETAIL|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG|HINT|STATEMENT|CONTEXT|LOCATION"
    r"|QUERY): {1,2}(?:[0-9A-Z]{5}: )?"
)
# The server starts each further line of a message with a tab. A terminal's copy has spaces
# there, and an editor that trims lines leaves a blank one empty.
_RECORD = re.compile(
    rf"^[^\t\n].*(?:\n++(?:\t| (?!.{{0,500}}{_LEVEL_MARK.pattern})).*)*", re.MULTILINE
)
_INDENT = re.compile(r"\n(?:\t| {1,8})")
_COMPOSE_PREFIX = re.compile(r"^[\w.-]+ +\| ?", re.MULTILINE)  # as `docker compose logs` adds
_PREFIX_PROCESS = re.compile(r"\[(\d+)\]")
_PREFIX_DATABASE = re.compile(
    r"\b(?:db|database)=([^\s,\]]+)|\] [^\s@]+@([^\s@:]+) $|@([^\s@:]+):\["
)


@dataclass
class Entry:
    message: str
    detail: str = ""
    process: str = ""
    database: str = ""  # empty if the log doesn't say
    maybe_cut: bool = False  # the next line is neither an entry nor marked as part of this one


def entries(text: str) -> Iterator[Entry]:
    """Those of the level LOG, at which statements are written."""
    if re.search(r"\bLOG: ?\xa0", text[:200_000]):  # copied from a web page
        text = text.replace("\xa0", " ")
    if _COMPOSE_PREFIX.match(text):
        text = _COMPOSE_PREFIX.sub("", text)
    start = text[:200_000]
    first = {
        reader: found.start()
        for reader, pattern in ((_json, _JSON_ROW), (_csv, _CSV_ROW), (_stderr, _LEVEL_MARK))
        if (found := pattern.search(start))
    }
    return min(first, key=first.__getitem__, default=_stderr)(text)


def _json(text: str) -> Iterator[Entry]:
    for line in io.StringIO(text):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue  # a line cut off by rotation, or by `tail`
        if isinstance(row, dict) and row.get("error_severity") == "LOG":
            fields = (str(row.get(key) or "") for key in ("message", "detail", "pid", "dbname"))
            message, detail, process, database = fields
            yield Entry(message, detail, process, database)


def _csv(text: str) -> Iterator[Entry]:
    first = _CSV_ROW.search(text)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    start, delimiter = (first.start(), first[1]) if first else (0, ",")
    rows = csv.reader(io.StringIO(text[start:]), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in rows:
            if len(row) > _DETAIL and row[_LEVEL] == "LOG":
                yield Entry(row[_MESSAGE], row[_DETAIL], row[_PROCESS], row[_DATABASE])
    except csv.Error as error:
        raise BadInput(f"Line {rows.line_num} of the log is not CSV: {error}.") from error


def _stderr(text: str) -> Iterator[Entry]:
    """Any log_line_prefix will do."""
    entry = None
    for record in _RECORD.finditer(text):
        if not (mark := _LEVEL_MARK.search(record[0], 0, 500)):
            if entry and record.end() < len(text):  # the last line may be an entry's beginning
                entry.maybe_cut = not entry.message.rstrip().endswith(";")
            continue
        prefix, body = record[0][: mark.start()], _INDENT.sub("\n", record[0][mark.end() :])
        if mark[1] == "DETAIL" and entry:
            entry.detail = body
            continue
        if entry:
            yield entry
        entry = None
        if mark[1] == "LOG":
            process, database = _PREFIX_PROCESS.search(prefix), _PREFIX_DATABASE.search(prefix)
            name = next(filter(None, database.groups())) if database else ""
            entry = Entry(body, "", process[1] if process else "", name)
    if entry:
        yield entry
