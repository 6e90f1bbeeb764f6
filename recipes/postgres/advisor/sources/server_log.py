"""A workload taken from a server log: its statements, grouped by fingerprint."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import postgast
from postgast import pg_query_pb2 as pb

from recipes.core.system.files import MB, decode_for_display, read_input
from recipes.core.system.problems import BadInput
from recipes.postgres.advisor.sources.log_formats import Entry, entries
from recipes.postgres.advisor.sources.recorded import Recorded, Workload, workload_of
from recipes.postgres.plans.units import counted
from recipes.postgres.sql import syntax
from recipes.postgres.sql.parameters import denormalised, parameter_tokens, string_value

CONVERT = "If the log is Latin-1, `iconv -f latin1 -t utf-8` converts it."
MAYBE_CUT = "followed by a line that is neither an entry nor indented, so maybe cut short"
OWN_FILE = "Give the server's own log file: syslog and journalctl put a prefix on every line."
MAX_BYTES = 256 * MB
MAX_EXAMPLES = 200  # of the calls of one statement, from which the one to run is chosen

_STATEMENT = re.compile(
    r"(?:duration: (?P<ms>\d+(?:\.\d+)?) ms\s*)?"
    r"(?:(?P<step>statement|execute fetch from|execute|bind|parse)(?: [^\n]*?)??: (?P<sql>.*))?",
    re.DOTALL,
)
_VALUE = re.compile(r"\$(\d+) = (NULL|'(?:[^']++|'')*+')")
_CONSTANT = re.compile(r"'(?:[^']++|'')*+'|(?<![\w$])\d+")
_PREPARE = re.compile(r"prepare: .*?\bPREPARE\s.+?\bAS\b(.*)", re.IGNORECASE | re.DOTALL)


@dataclass
class _Call:
    sql: str
    values: tuple[str | None, ...]
    ms: float | None


@dataclass
class _Group:
    calls: int = 0
    total_ms: float | None = None
    examples: list[_Call] = field(default_factory=list)
    stride: int = 1

    def add(self, call: _Call) -> None:
        if call.ms is not None:
            self.total_ms = (self.total_ms or 0) + call.ms
        if self.calls % self.stride == 0:
            self.examples.append(call)
        if len(self.examples) > MAX_EXAMPLES:
            self.examples, self.stride = self.examples[::2], self.stride * 2
        self.calls += 1

    def recorded(self) -> Recorded:
        """With the values of the call of median duration."""
        examples = [each for each in self.examples if each.values] or self.examples
        call = sorted(examples, key=lambda each: each.ms or 0)[len(examples) // 2]
        if not call.values:
            call = _with_varying_strings_as_values(call, examples)
        return Recorded(call.sql, self.calls, self.total_ms, values=call.values)


def read_log(name: str) -> str:
    """Clients write to one log in their own encodings, so a stray byte must not stop it."""
    return decode_for_display(read_input(name, MAX_BYTES))


def logged_queries(text: str, name: str, count: int, database: str = "") -> Workload:
    """The `count` costliest. Those that the log says ran in another database are left out."""
    groups: dict[str, _Group] = {}
    fingerprints: dict[str, str | None] = {}
    elsewhere: Counter[str] = Counter()
    unreadable = undecodable = maybe_cut = 0
    # Where lines end in LF, a CR alone is part of a statement.
    text = re.sub(r"\r\r?\n" if "\n" in text else r"\r", "\n", text).replace("\0", "")
    for entry, whole in _calls(text):
        if database and entry.database not in ("", database):
            elsewhere[entry.database] += 1
            continue
        if entry.maybe_cut:
            maybe_cut += 1
            continue
        if any("\ufffd" in (part or "") for part in (whole.sql, *whole.values)):
            undecodable += 1  # its literals are not those that were sent
            continue
        for call in _split(whole):
            # Calls that differ only in their constants are parsed once.
            if (shape := _CONSTANT.sub("?", call.sql)) not in fingerprints:
                fingerprints[shape] = _fingerprint(call.sql)
            if fingerprint := fingerprints[shape]:
                groups.setdefault(fingerprint, _Group()).add(call)
            else:
                unreadable += 1
    queries, traffic = workload_of((each.recorded() for each in groups.values()), count, "the log")
    if not queries and elsewhere:
        raise BadInput(
            f"{name} holds no query of the database {database}, only of {', '.join(elsewhere)}.",
            "Name that database in --dsn.",
        )
    if not queries and undecodable:
        raise BadInput(f"The statements in {name} are not UTF-8 text.", CONVERT)
    if not queries and maybe_cut:
        raise BadInput(f"The statements in {name} are each {MAYBE_CUT}.", OWN_FILE)
    if not queries:
        is_log = next(entries(text), None) is not None
        lacks = "query that reads a table" if is_log else "LOG entry as Postgres writes them"
        raise BadInput(
            f"{name} holds no {lacks}.",
            "Give a Postgres log (stderr, csvlog or jsonlog, uncompressed, with lc_messages in "
            "English), written with log_min_duration_statement set.",
        )
    if unreadable:
        left_out = f"Left out: {counted(unreadable, 'statement')} of the log, cut off or not SQL."
        traffic = replace(traffic, warnings=(left_out,))
    if undecodable:
        left_out = f"Left out: {counted(undecodable, 'statement')} of the log, not UTF-8. {CONVERT}"
        traffic = replace(traffic, warnings=(*traffic.warnings, left_out))
    if maybe_cut:
        left_out = f"Left out: {counted(maybe_cut, 'statement')} of the log, {MAYBE_CUT}."
        traffic = replace(traffic, warnings=(*traffic.warnings, f"{left_out} {OWN_FILE}"))
    return Workload(queries, traffic)


def _calls(text: str) -> Iterator[tuple[Entry, _Call]]:
    """With log_statement, a duration follows its statement in an entry of its own."""
    waiting: dict[str, tuple[Entry, _Call]] = {}
    for entry in entries(text):
        if not (found := _STATEMENT.fullmatch(entry.message)):
            continue
        ms = float(found["ms"]) if found["ms"] else None
        if found["step"] in ("parse", "bind", "execute fetch from"):
            continue
        if earlier := waiting.pop(entry.process, None):
            earlier[1].ms = None if found["step"] else ms
            yield earlier
        if found["step"]:
            call = _call(found["sql"], entry.detail, ms)
            if ms is None:
                waiting[entry.process] = entry, call
            else:
                yield entry, call
    yield from waiting.values()


def _call(sql: str, detail: str, ms: float | None) -> _Call:
    if prepared := _PREPARE.match(detail):
        return _Call(prepared[1].partition(";")[0], _arguments(sql), ms)
    bound = _VALUE.findall(detail) if detail.lower().startswith("parameters:") else []
    values = tuple(None if text == "NULL" else string_value(text) for _, text in bound)
    # log_parameter_max_length cuts a value short, and marks that with three dots.
    return _Call(sql, () if any((v or "").endswith("...") for v in values) else values, ms)


def _arguments(execute: str) -> tuple[str | None, ...]:
    """Of `EXECUTE name(…)`, if they are all plain constants."""
    try:
        arguments = syntax.parse(execute).stmts[0].stmt.execute_stmt.params
    except (syntax.Unreadable, IndexError):
        return ()
    constants = [each.a_const for each in arguments]
    if any(each.WhichOneof("val") not in ("ival", "fval", "sval") for each in constants):
        return ()
    return tuple(
        each.sval.sval if each.HasField("sval") else each.fval.fval or str(each.ival.ival)
        for each in constants
    )


def _split(call: _Call) -> list[_Call]:
    """Statements sent together were timed together, so they share the time evenly."""
    texts = [call.sql.strip().removesuffix(";")]
    if ";" in texts[0] and _fingerprint(texts[0]):
        texts = [each.strip() for each in postgast.split(texts[0])] or texts
    return [_Call(each, call.values, call.ms and call.ms / len(texts)) for each in texts]


def _fingerprint(sql: str) -> str | None:
    try:
        syntax.parse(sql)
        return postgast.fingerprint(sql).hex
    except syntax.Unreadable:
        return None


def _with_varying_strings_as_values(call: _Call, others: list[_Call]) -> _Call:
    """A string that differs between calls is a parameter: no partial index may depend on it."""

    def strings(sql: str) -> list[tuple[int, int, bytes]]:
        data, tokens = sql.encode(), postgast.scan(sql).tokens
        return [(t.start, t.end, data[t.start : t.end]) for t in tokens if t.token == pb.SCONST]

    if parameter_tokens(call.sql):
        return call
    own = strings(call.sql)
    alike = [
        found
        for each in others[:: len(others) // 30 + 1]
        if _fingerprint(each.sql) and len(found := strings(each.sql)) == len(own)
    ]
    varying = [
        token
        for at, token in enumerate(own)
        if token[2].startswith(b"'") and any(found[at][2] != token[2] for found in alike)
    ]
    data = call.sql.encode()
    for number, (start, end, _) in reversed(list(enumerate(varying, 1))):
        data = data[:start] + b"$%d" % number + data[end:]
    values = tuple(string_value(text.decode()) for *_, text in varying)
    sql = denormalised(data.decode())
    return _Call(sql, values, call.ms) if _fingerprint(sql) else call
