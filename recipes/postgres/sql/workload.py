"""The queries of a workload, read from a file as people write it for psql."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from recipes.core.system.files import MB, read_text, unix_line_ends
from recipes.core.system.problems import BadInput
from recipes.postgres.sql import syntax
from recipes.postgres.sql.parameters import denormalised
from recipes.postgres.sql.script import split_script

LIMIT = 1 * MB
MAX_STATEMENTS = 1000
TITLE_WIDTH = 70

_NAME = r"(?:q|query)[ \t#_-]{0,3}(\d{1,6})[a-z]?\b"
_RANGE = r"[ \t]{0,3}(?:\.\.+|…|[-–—,/&]|to|through|and)[ \t]{0,3}(?:q|query ?)\d|(?:\.\.|[-–])\d"
_LABEL = re.compile(rf"[\W_]{{0,80}}{_NAME}(?!{_RANGE})(.*)", re.IGNORECASE)
# Where a broken statement most likely ends: before a label, or at a semicolon that ends a line.
_BOUNDARY = re.compile(
    rf"^(?=[ \t]{{0,8}}(?:--|/\*)[^\w\n]{{0,80}}{_NAME})|;[ \t]*+$", re.IGNORECASE | re.MULTILINE
)
_WRAPPER = re.compile(
    r"""\Aexplain\b\s*+(?:\((?!\s*+(?:select|with|values|table|\())[^()]*+\)
                     |(?:(?:analy[sz]e|verbose)\b\s*+)*+)
      | \Aprepare\s++\w++\s*+(?:\((?:[^()]|\([^()]*+\))*+\)\s*+)?as\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WRITING = ("insert_stmt", "update_stmt", "delete_stmt", "merge_stmt")
_WRITING_NODES = {
    "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "IntoClause", "LockingClause",
}  # fmt: skip


@dataclass(frozen=True)
class Variant:
    """The same query with other values, under which the advice must do no harm either."""

    label: str  # "common" or "rare"
    sql: str  # ready to run: it has no parameters
    values: tuple[str | None, ...] = ()  # for $1…, or those that replace the query's literals


@dataclass(frozen=True)
class Query:
    id: str
    title: str
    sql: str  # without its semicolon
    writes: bool = False  # or locks rows: a read-only transaction would refuse it
    parameters: int = 0  # the highest $n
    search_path: tuple[str, ...] = ()  # from a SET above it in the file
    calls: int = 1  # its weight in the workload
    values: tuple[str | None, ...] = ()  # for $1…, drawn from the data or read from a log
    variants: tuple[Variant, ...] = ()  # none repeats the query with its own values
    queryid: int | None = None  # in pg_stat_statements
    total_ms: float | None = None  # over all its calls, as the server recorded it
    rows_per_call: float | None = None
    values_from: Literal["given", "log", "data"] | None = None
    guessed: tuple[int, ...] = ()  # the parameters whose values no column could give


class _RawQuery(NamedTuple):
    sql: str
    search_path: tuple[str, ...]
    comments: list[str]


def read_queries(path: Path) -> list[Query]:
    return queries_in(read_text(path, LIMIT), str(path))


def queries_in(text: str, source: str) -> list[Query]:
    """As `parse_queries`, but a text with no query is an error that names `source`."""
    try:
        queries = parse_queries(text)
    except BadInput as problem:
        raise BadInput(f"{source}: {problem.cause}", problem.fix) from problem
    if not queries:
        fix = "Write SELECT, INSERT, UPDATE or DELETE statements in it, each ending in a semicolon."
        raise BadInput(f"{source} holds no query.", fix)
    return queries


def parse_queries(text: str) -> list[Query]:
    """The queries in order. One with a syntax error is kept; SET, DDL and the like are not."""
    if len(text) > LIMIT:
        raise BadInput(f"The queries are larger than the limit of {LIMIT // MB} MB.")
    if "\0" in text:
        raise BadInput("This is not SQL text: it holds NUL characters.", "Save it as UTF-8.")
    # Files joined with `cat` each bring their byte-order mark.
    found = _find(unix_line_ends(text).removeprefix("\ufeff").replace("\n\ufeff", "\n"))
    labels = [_label(each.comments) for each in found]
    numbers = _numbers([number for number, _ in labels])
    return [
        describe(f"Q{number}", each.sql, title, search_path=each.search_path)
        for each, number, (_, title) in zip(found, numbers, labels, strict=True)
    ]


def describe(id: str, sql: str, title: str = "", *, search_path: tuple[str, ...] = ()) -> Query:
    """One statement as a query. Without a title, it is known by its first words."""
    from postgast import pg_query_pb2, walk

    try:
        nodes = [node for _, node in walk(syntax.parse(sql))]
    except syntax.Unreadable:
        nodes = []
    writes = any(type(node).__name__ in _WRITING_NODES for node in nodes) or (
        not nodes and sql[:6].lower().startswith(("insert", "update", "delete", "merge"))
    )
    numbers = [node.number for node in nodes if isinstance(node, pg_query_pb2.ParamRef)]
    title = "".join(filter(str.isprintable, " ".join((title or sql)[:1000].split())))
    if len(title) > TITLE_WIDTH:
        title = title[: TITLE_WIDTH - 1] + "…"
    return Query(id, title, sql, writes, max([0, *numbers]), search_path)


def _find(text: str) -> list[_RawQuery]:
    found: list[_RawQuery] = []
    comments: list[str] = []
    search_path: tuple[str, ...] = ()
    last_end = None
    count = itertools.count(1)
    for is_comment, start, end in _fragments(text):
        if is_comment:
            if last_end is not None and "\n" not in text[last_end:start]:
                found[-1].comments.insert(0, text[start:end])
            else:
                comments.append(text[start:end])
            last_end = None
            continue
        if next(count) > MAX_STATEMENTS:
            raise BadInput(f"There are more than {MAX_STATEMENTS} statements.", "Split the file.")
        sql = _WRAPPER.sub("", text[start:end]).strip() or text[start:end]
        sql = denormalised(sql)
        last_end = None
        with contextlib.suppress(syntax.Unreadable, IndexError):
            statement = syntax.parse(sql).stmts[0].stmt
            if (setting := statement.variable_set_stmt).name.lower() == "search_path":
                search_path = tuple(value.a_const.sval.sval for value in setting.args)
            if statement.WhichOneof("node") not in ("select_stmt", *_WRITING):
                continue
        found.append(_RawQuery(sql, search_path, comments))
        comments, last_end = [], end
    return found


def _fragments(text: str) -> Iterator[tuple[bool, int, int]]:
    """Split the text, also ending a statement that lacks its closing quote or semicolon."""
    at: int | None = 0
    while at is not None:
        resume, at = at, None
        for fragment in split_script(text, resume):
            matches = _BOUNDARY.finditer(text, fragment.start + 1, fragment.end)
            boundaries = [] if fragment.is_comment else [match.end() for match in matches]
            if not boundaries or _is_sql(text[fragment.start : fragment.end]):
                yield fragment
                continue
            for start, end in itertools.pairwise([fragment.start, *boundaries]):
                for part in split_script(text[start:end].rstrip().removesuffix(";")):
                    yield part.is_comment, start + part.start, start + part.end
            at = boundaries[-1]
            break


def _is_sql(sql: str) -> bool:
    try:
        syntax.parse(denormalised(sql))
    except syntax.Unreadable as error:
        return isinstance(error, syntax.TooComplex) and not re.search(r";[ \t]*+\n", sql)
    return True


def _label(comments: list[str]) -> tuple[int | None, str]:
    """The number and the title. The nearest label wins, and `Q2: …` beats `Q2 is …`."""
    lines = [
        line.strip(" \t-=*#~_")
        for comment in comments
        for line in comment.removeprefix("/*").removesuffix("*/").split("\n")
    ]
    lines = [line for line in lines if line]
    labels = [(at, label) for at, line in enumerate(lines) if (label := _LABEL.match(line))]
    if not labels:
        return None, lines[-1] if lines else ""
    at, label = max(labels, key=lambda each: (not each[1][2].strip()[:1].isalpha(), each[0]))
    title = label[2].lstrip(" \t:.)]-–—")
    return int(label[1]), title or next(iter(lines[at + 1 :]), "")


def _numbers(labelled: list[int | None]) -> list[int]:
    """A label keeps its number the first time. The rest take the next one that is free."""
    reserved, given = set(labelled), set()
    numbers = [0]
    for number in labelled:
        if number is None or number in given:
            after = itertools.count(numbers[-1] + 1)
            number = next(n for n in after if n not in reserved and n not in given)
        given.add(number)
        numbers.append(number)
    return numbers[1:]
