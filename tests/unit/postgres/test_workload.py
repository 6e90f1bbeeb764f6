import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.postgres.sql.workload import LIMIT, parse_queries, read_queries


def read(text):
    return [(query.id, query.sql) for query in parse_queries(text)]


@pytest.mark.parametrize(
    "label",
    [
        "-- Q7: slow",
        "/* Q7 slow */",
        "-- Query 7\n-- slow",
        "-- q7. slow",
        "-- ==== Q07 - slow ====",
        "/*\n * Query #7: slow\n */",
        "-- Q1..Q9 are below\n\n-- Q7) slow\n-- Q2 is much like it",
    ],
)
def test_labels(label):
    (query,) = parse_queries(f"{label}\nSELECT 1;")
    assert (query.id, query.title, query.sql) == ("Q7", "slow", "SELECT 1")


def test_a_header_that_mentions_a_range_is_no_label():
    assert read("-- Q3..Q5 were dropped\nSELECT 1;\n-- Q4-Q5 too\nSELECT 2") == [
        ("Q1", "SELECT 1"),
        ("Q2", "SELECT 2"),
    ]


def test_ids_are_unique_and_labels_keep_theirs():
    text = "SELECT 0;\n-- Q1\nSELECT 1;\n-- Q1\nSELECT 2;\nSELECT 3; -- Q9\nSELECT 4;"
    assert [id for id, _ in read(text)] == ["Q2", "Q1", "Q3", "Q9", "Q10"]


def test_semicolons_that_end_nothing():
    sql = "SELECT ';', $a$;\n-- Q5\n$$;$a$, E'\\';', \"a;\" /* ; /* ; */ ; */ -- ;\n, 'é''s;'"
    assert read(f"{sql};SELECT 2") == [("Q1", sql), ("Q2", "SELECT 2")]


def test_what_psql_scripts_hold_besides_queries():
    text = (
        '\\timing on\n\\echo it\'s Q1\n-- Q4\nSET search_path = app, "Other";\nBEGIN;\n'
        "EXPLAIN (ANALYZE, BUFFERS) SELECT 1;\nexplain analyze verbose\nSELECT 2 \\gx\n"
        "EXPLAIN (SELECT 3);\nVACUUM;\nPREPARE p (numeric(4, 1)) AS SELECT $1"
    )
    assert read(text) == [
        ("Q4", "SELECT 1"),
        ("Q5", "SELECT 2"),
        ("Q6", "(SELECT 3)"),
        ("Q7", "SELECT $1"),
    ]
    assert parse_queries(text)[0].search_path == ("app", "Other")


@pytest.mark.parametrize("broken", ["SELEC 2", "SELECT 'a", "SELECT (2", "SELECT $$", "SELECT /*"])
@pytest.mark.parametrize("labelled", [True, False])
def test_a_broken_query_spoils_no_other(broken, labelled):
    sqls = ["SELECT 'x'", broken, "SELECT 'y'", "SELECT 'z'"]
    text = "".join(f"-- Q{n}\n" * labelled + f"{sql};\n" for n, sql in enumerate(sqls, 1))
    assert read(text) == [(f"Q{n}", sql) for n, sql in enumerate(sqls, 1)]


def test_labels_part_queries_that_lack_semicolons():
    assert read("-- Q1\nSELECT 1\n-- Q2\nSELECT 2\n") == [("Q1", "SELECT 1"), ("Q2", "SELECT 2")]
    assert len(read("SELECT a,\n-- Q2 revenue\nb FROM t")) == 1


@pytest.mark.parametrize(
    ("sql", "writes", "parameters"),
    [
        ("SELECT 'update $3'", False, 0),
        ("WITH gone AS (DELETE FROM t WHERE a = $2 RETURNING a) TABLE gone", True, 2),
        ("SELECT * FROM t FOR UPDATE", True, 0),
        ("SELECT 1 INTO t", True, 0),
    ],
)
def test_writes_and_parameters(sql, writes, parameters):
    (query,) = parse_queries(sql)
    assert (query.writes, query.parameters) == (writes, parameters)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    text = "-- Q2: café\nSELECT\n1;\n"
    (tmp_path / "q.sql").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_queries(tmp_path / "q.sql") == parse_queries(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("-- nothing\nSET a = 1;", "no query"),
        (" " * (LIMIT + 1), "limit"),
        ("SELECT 1;" * 1001, "more than 1000"),
        ("SELECT 1;\0\0\0", "NUL"),
    ],
    ids=range(4),
)
def test_refusals(tmp_path, text, cause):
    (tmp_path / "q.sql").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_queries(tmp_path / "q.sql")


@pytest.mark.parametrize("terms", [200, 200_000])
def test_a_tree_too_deep_for_the_parser_is_left_to_the_server(terms):
    assert len(parse_queries("SELECT " + "+".join(["1"] * terms))) == 1


FRAGMENTS = [
    "SELECT 1", ";", "\n", " ", "'", '"', "$$", "$1", "/*", "*/", "--", "-- Q1", "Q2:", "\\x", "E'",
    "(", ")", "EXPLAIN", "é", "\ud800", "\r", "SET search_path = 1", "\x1b[2J", "\xa0",
]  # fmt: skip


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_gives_queries_with_unique_ids(text):
    queries = parse_queries(text)
    assert len({query.id for query in queries}) == len(queries)
    for query in queries:
        assert query.id[1:].isdigit()
        assert query.sql.strip()
        assert query.title.isprintable()
