"""Taking off what psql, GUI clients, spreadsheets and the server's log put around a plan."""

import json
import re
from itertools import islice
from typing import NamedTuple

from recipes.postgres.plans.formats.errors import truncated

LOGGED = re.compile(r"duration: (\d{1,15}(?:\.\d+)?) ms +plan:")
CELL_REST = re.compile(r'(?:[^"]++|"")*+')
UNINDENTED = re.compile(r"\n(?!\t)")
# A pattern that starts with "\n" is found many times faster than one that starts with "^".
JSON_START = re.compile(r"\s*+[\[{]")
JSON_LINE = re.compile(r'\n[ |│║\[{]*+"(?:Plan|Node Type)" *:')
QUOTED = re.compile(
    r"""\n\ *+(?: "(?P<cell>(?:[^"]++|"")*+) (?: (?P<closed>")[,;\t\ ]*+$ | \Z )
                | (?P<mark>["'])(?P<line>.*)(?P=mark)\ *+$ )""",
    re.MULTILINE | re.VERBOSE,
)
BAR = "[|│║]"
WRAP = re.compile(rf"[.…]{BAR}?\n{BAR}? *+{BAR}?[.…]")
EDGES = [re.compile(edge) for edge in (rf"\n *+{BAR}", r"\+ *+\n", r"↵ *+\n")]
LEFT_EDGE = re.compile(rf" *+{BAR}(?: *+(?:QUERY PLAN *+)?{BAR})?|QUERY PLAN(?: ?{BAR})?")
RULE = re.compile(r"[-+=|: ─-╿]*+(?:\[ RECORD \d+ \][-+| ─-╿]*+)?|\* Record \d+ *| *QUERY PLAN *")
COLUMN = "QUERY PLAN"
# Colours and cursor moves, titles and links, and the choice of a character set.
ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|[()][0-B])")


class Logged(NamedTuple):
    text: str
    duration_ms: float
    plan_count: int


def slowest_logged(log: str) -> Logged | None:
    """The slowest plan that auto_explain wrote to a stderr, CSV or JSON log."""
    entries = list(LOGGED.finditer(log))
    if not entries:
        return None
    at = max(range(len(entries)), key=lambda index: float(entries[index][1]))
    entry = entries[at]
    end = entries[at + 1].start() if at + 1 < len(entries) else len(log)
    text = log[entry.end() : end]
    if text.startswith("\\n"):
        try:
            text = json.JSONDecoder().raw_decode(f'"{text}')[0]
        except ValueError:
            raise truncated("its log entry is not closed") from None
    elif log.endswith(',"', 0, entry.start()) and (cell := CELL_REST.match(text)):
        if cell.end() == len(text):
            raise truncated("its log entry is not closed")
        text = cell[0].replace('""', '"')
    elif text.startswith("\n\t") and (following := UNINDENTED.search(text)):
        text = text[: following.start()]
    return Logged(text.replace("\n\t", "\n"), float(entry[1]), len(entries))


def unframe(text: str) -> str:
    """The plan as the server wrote it. Rules and headings become empty lines."""
    text = re.sub(r"\n>+ ?", "\n", f"\n{_from_result_set(text)}")
    if not (JSON_START.match(text) or JSON_LINE.search(text)):
        text = QUOTED.sub(lambda quoted: f"\n{_unquote(quoted)}", text)
    text = text[1:]
    if COLUMN in text:
        text = WRAP.sub("", text) if ".\n" in text or ".|\n" in text or "…" in text else text
    elif not any([*islice(edge.finditer(text), 2, 3)] for edge in EDGES):
        return text  # one or two edges may be within a string literal
    return "\n".join(map(_without_edges, text.split("\n")))


def _from_result_set(text: str) -> str:
    """Clients that export a result as JSON give [{"QUERY PLAN": line}, …]."""
    if not re.match(rf'[\s\[]*+\{{\s*+"{COLUMN}"', text):
        return text
    try:
        rows = json.loads(text)
        cells = [row[COLUMN] for row in (rows if isinstance(rows, list) else [rows])]
        return "\n".join(cell if isinstance(cell, str) else json.dumps(cell) for cell in cells)
    except (ValueError, LookupError, TypeError, RecursionError):
        return text  # the JSON reader says what is wrong with it


def _unquote(quoted: re.Match[str]) -> str:
    if mark := quoted["mark"]:
        line = quoted["line"]
        # Some clients double the quotes within a line, and some don't.
        return line if mark in line.replace(mark * 2, "") else line.replace(mark * 2, mark)
    if not quoted["closed"]:
        raise truncated("a quoted cell is not closed")
    return quoted["cell"].replace('""', '"')


def _without_edges(line: str) -> str:
    if RULE.fullmatch(line):
        return ""
    line = line.rstrip()
    if edge := LEFT_EDGE.match(line):
        line = line[edge.end() :].rstrip("|│║")
    line = line.removesuffix("+").removesuffix("↵").rstrip()
    return "" if line.lstrip() == COLUMN else line
