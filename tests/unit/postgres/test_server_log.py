import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.postgres.advisor.sources.server_log import logged_queries, read_log
from recipes.postgres.sql.writes import Write

BOUND = "SELECT * FROM orders\n  WHERE customer = $1 AND note = $2"
ENTRIES = [
    ("duration: 9.0 ms  parse <unnamed>: " + BOUND, ""),
    ("duration: 1.0 ms  execute <unnamed>: " + BOUND, "parameters: $1 = '1', $2 = NULL"),
    ("duration: 5.0 ms  execute S_1/C_2: " + BOUND, "Parameters: $1 = '2', $2 = 'it''s, $3 = ''"
     "x''\nLOG:  y'"),
    ("duration: 90.0 ms  execute <unnamed>: " + BOUND, "parameters: $1 = '3', $2 = 'c'"),
    ("checkpoint starting: time", ""),
    ("duration: 2.0 ms  statement: select 1 from items where id in (1, 2) and s = 'a';", ""),
    ("statement: SELECT 1 FROM items WHERE id IN (7) AND s = 'b'", ""),
    ("duration: 3.0 ms", ""),
    ("duration: 800.0 ms  statement: INSERT INTO items VALUES (1), (2)", ""),
    ("duration: 700.0 ms  statement: SELECT * FROM pg_class", ""),
]  # fmt: skip
TIME = "2026-01-05 10:00:00.123 UTC"


def stderr(entries, prefix=f"{TIME} [77] app@shop "):
    lines = [
        f"{prefix}{level}:  " + text.replace("\n", "\n\t")
        for entry in entries
        for level, text in zip(("LOG", "DETAIL"), entry, strict=True)
        if text
    ]
    failed = [f"{prefix}ERROR:  no such table", f"{prefix}STATEMENT:  SELECT * FROM nope"]
    return "\n".join([*lines, *failed, ""])


def csvlog(entries, delimiter=","):
    rows = [[TIME, "app", "shop", 77, *[""] * 7, "LOG", "00000", *e, *[""] * 11] for e in entries]
    csv.writer(out := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def jsonlog(entries):
    common = {"timestamp": TIME, "dbname": "shop", "pid": 77, "error_severity": "LOG"}
    return "".join(json.dumps(common | {"message": m, "detail": d}) + "\n" for m, d in entries)


@pytest.mark.parametrize("write", [stderr, csvlog, jsonlog, lambda e: stderr(e, prefix="")])
@pytest.mark.parametrize(
    "save", [str, lambda text: text.replace("\n", "\r\n"), lambda text: f'cut off"}}\n\n{text}']
)
def test_calls_are_grouped_and_weighed(write, save):
    (bound, literal), traffic = logged_queries(save(write(ENTRIES)), "log", 5, "shop")
    assert (bound.sql, bound.calls, bound.total_ms) == (BOUND, 3, 96)
    assert bound.values == ("2", "it's, $3 = 'x'\nLOG:  y")
    assert (literal.calls, literal.total_ms, literal.values) == (2, 5, ("b",))
    assert literal.sql == "SELECT 1 FROM items WHERE id IN (7) AND s = $1"
    assert traffic.writes == (Write("", "items", None, 2),)


@pytest.mark.parametrize("write", [stderr, csvlog, jsonlog])
def test_another_database_is_named(write):
    with pytest.raises(BadInput, match="only of shop"):
        logged_queries(write(ENTRIES), "log", 5, "blog")


def test_a_statement_in_latin_1_is_left_out_and_counted(tmp_path):
    towns = [
        f"duration: 9 ms  statement: SELECT FROM a WHERE t = '{t}'" for t in ("Zürich", "Bern")
    ]
    (log := tmp_path / "log").write_bytes(stderr([(each, "") for each in towns]).encode("latin-1"))
    (query,), traffic = logged_queries(read_log(str(log)), "log", 5)
    assert "Bern" in query.sql and "1 statement of the log, not UTF-8" in traffic.warnings[0]


def test_execute_a_batch_a_cut_value_and_a_cut_statement():
    entries = [
        ("duration: 9 ms  statement: EXECUTE p(4, 'x')", f"prepare: PREPARE p(int) AS {BOUND};"),
        ("duration: 8 ms  statement: TABLE a; UPDATE b SET n = ';'", ""),
        ("duration: 1 ms  execute x: SELECT FROM c WHERE t = $1", "parameters: $1 = 'abc...'"),
        ("duration: 1 ms  statement: SELECT FROM d WHERE t = 'ab", ""),
    ]
    queries, traffic = logged_queries(stderr(entries), "log", 5)
    assert [(each.total_ms, each.values) for each in queries] == [
        (9, ("4", "x")), (4, ()), (4, ()), (1, ()),
    ]  # fmt: skip
    assert traffic.writes == (Write("", "b", frozenset({"n"}), 1),)
    assert "1 statement" in traffic.warnings[0]


@given(st.sampled_from([stderr, csvlog, jsonlog]), st.data())
def test_a_damaged_log_gives_queries_or_a_message(write, data):
    text = write(ENTRIES)
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 300))
    text = (
        text[:start] + data.draw(st.text("\"'\n\r\t,;$1\0é{", max_size=4)) + text[start + length :]
    )
    try:
        assert all(query.calls for query in logged_queries(text, "log", 5).queries)
    except BadInput as problem:
        assert "log" in problem.cause


LINES = [("duration: 9 ms  statement: SELECT n FROM a\n\n  WHERE t = 'x'", ""), *ENTRIES[4:]]


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    "saved",
    [
        *(
            write(LINES).replace("\n", end)
            for write in (stderr, csvlog, jsonlog)
            for end in ("\r", "\r\r\n")
        ),
        *(prefixed("db-1  | ", write(LINES)) for write in (stderr, csvlog, jsonlog)),
        *(csvlog(LINES, delimiter) for delimiter in ";\t"),
        stderr(LINES).expandtabs(),
        stderr(LINES).replace("  ", " \xa0"),
        stderr(LINES).replace("\t\n", "\n"),
        stderr(LINES, prefix="   77 "),
    ],
    ids=range(15),
)
def test_a_log_saved_another_way_reads_the_same(saved):
    assert logged_queries(saved, "log", 5) == logged_queries(stderr(LINES), "log", 5)


def test_a_statement_whose_further_lines_have_a_prefix_is_not_taken_by_its_first():
    syslog = "Jan  5 10:00:00 db postgres[77]: "
    (query,), traffic = logged_queries(prefixed(syslog, stderr(LINES)), "log", 5)
    assert "items" in query.sql and "1 statement of the log, followed by" in traffic.warnings[0]
    with pytest.raises(BadInput, match="maybe cut short"):
        logged_queries(prefixed(syslog, stderr(LINES[:1])), "log", 5)


def test_a_table_that_is_no_log_is_not_said_to_lack_queries():
    with pytest.raises(BadInput, match="holds no LOG entry"):
        logged_queries(prefixed("0,", csvlog(ENTRIES[5:])), "log", 5)
