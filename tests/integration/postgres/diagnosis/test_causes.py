"""Each index gets its true cause. The cases are the last lines of the files in schemas/."""

import functools
import re
from collections import Counter
from pathlib import Path

import psycopg
import pytest

from recipes.postgres.advisor.user_indexes import (
    LONG_TIMEOUT,
    index_statements,
    try_index,
    try_on_workload,
)
from recipes.postgres.diagnosis.evidence import table
from recipes.postgres.diagnosis.existing import diagnose_existing
from recipes.postgres.diagnosis.model import Cause, Verdict
from recipes.postgres.server.connection import connect
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import ORDERS, TABLES, indexes_in, load, run

SCHEMAS = {
    path.stem: path.read_text() for path in sorted((Path(__file__).parent / "schemas").iterdir())
}
MARKS = {"library": pytest.mark.matrix}
CASES = [
    (schema, *case)
    for schema, text in SCHEMAS.items()
    for case in re.findall(r"^-- (\w+) +\| (.*?) \| (.*)$", text, re.MULTILINE)
]


@pytest.fixture(scope="module")
def database_of(cluster):
    made = []

    @functools.cache
    def make(schema):
        made.append(f"diagnosis_{schema}")
        run(cluster.dsn, f"CREATE DATABASE {made[-1]}")
        dsn = psycopg.conninfo.make_conninfo(cluster.dsn, dbname=made[-1])
        analysed, changes = SCHEMAS[schema].split("-- after ANALYZE")
        load(dsn, analysed)
        run(dsn, changes)
        for (name,) in run(dsn, TABLES):
            run(dsn, f"VACUUM FULL {name}")
            run(dsn, f"VACUUM {name}")
        return dsn

    yield make
    for name in made:
        run(cluster.dsn, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(database_of):
    return database_of("shop")


async def trial_of(dsn, index, sql):
    return await try_index(dsn, parse_queries(sql)[0], f"CREATE INDEX ON {index}")


def test_every_cause_has_a_case_on_three_schemas():
    schemas = Counter(cause for _, cause in {case[:2] for case in CASES})
    assert min(schemas[cause] for cause in ("right", *Cause)) >= 3


@pytest.mark.parametrize(
    ("schema", "cause", "index", "sql"),
    [pytest.param(*case, id="-".join(case[:2]), marks=MARKS.get(case[0], ())) for case in CASES],
)
async def test_cause(database_of, schema, cause, index, sql):
    found = (await trial_of(database_of(schema), index, sql)).diagnosis
    if cause == "right":
        assert (found.verdict, found.cause) == (Verdict.HELPS, None), found.text
    else:
        assert found.cause == cause, found.text
        assert found.next_step
        assert "CREATE INDEX" not in found.full_text


async def test_the_text_has_the_querys_own_columns_and_numbers(database):
    trial = await trial_of(database, "orders (state)", "SELECT * FROM orders WHERE state = 'done'")
    assert (trial.diagnosis.verdict, trial.used) == (Verdict.IGNORED, False)
    assert "95% of rows match state = 'done' (28,500 of 30,000)" in trial.diagnosis.text


@pytest.mark.parametrize(
    ("index", "where"), [("(state)", "state = 'done'"), ("(note)", "upper(note) = 'X'")]
)
async def test_the_text_says_when_its_rows_were_not_counted(database, monkeypatch, index, where):
    async def said(statement):
        queries = parse_queries(f"{statement} WHERE {where}")
        indexes = index_statements(f"CREATE INDEX ON orders {index}")
        attempt = await try_on_workload(database, queries, indexes, LONG_TIMEOUT)
        return attempt.trials[0].diagnosis.text

    assert not re.search("estimate|sample", await said("SELECT * FROM orders"))
    assert "By the planner's estimate, " in await said("DELETE FROM orders")
    monkeypatch.setattr(table, "SAMPLE_PAGES", 50)
    assert "Judging by a sample, " in await said("SELECT * FROM orders")


async def test_an_index_that_slows_the_query_is_slower(database):
    # The statistics promise one lookup, and each of the 40 reads thousands of entries.
    sql = """SELECT count(note) FROM generate_series(1, 40) AS n JOIN orders ON depot = n % 4
        WHERE n + 0 = n AND code + 0 = n"""
    trial = await trial_of(database, "orders (depot)", sql)
    assert (trial.diagnosis.verdict, trial.diagnosis.cause) == (Verdict.SLOWER, Cause.STATISTICS)
    assert trial.after_ms > trial.before_ms


async def test_an_existing_index_is_diagnosed_and_kept(database):
    (query,) = parse_queries("SELECT * FROM orders WHERE customer = 7")
    async with connect(database) as connection, connection.transaction(force_rollback=True):
        await connection.execute('CREATE INDEX "Right" ON orders (customer)')
        right = await diagnose_existing(connection, query, ["Right"])
        await connection.execute('DROP INDEX "Right"; CREATE INDEX w ON orders ((customer + 0))')
        wrong = await diagnose_existing(connection, query, ["w"])
    assert (right.diagnosis.verdict, right.diagnosis.cause) == (Verdict.HELPS, None)
    assert (wrong.diagnosis.verdict, wrong.diagnosis.cause) == (Verdict.IGNORED, Cause.EXPRESSION)
    assert right.plan_before.root.node_type == "Seq Scan"
    assert "w" not in indexes_in(database)


async def test_a_skip_scan_is_no_fault_where_the_server_has_one(database):
    sql = "SELECT * FROM orders WHERE customer = 7"
    trial = await trial_of(database, "orders (depot, customer)", sql)
    ((has_skip_scan,),) = run(database, "SELECT current_setting('server_version_num')::int >= 18e4")
    assert trial.diagnosis.cause == (None if has_skip_scan else Cause.NOT_LEADING)


async def test_an_owner_who_is_no_superuser_gets_the_same_diagnosis(dsn):
    role = psycopg.conninfo.conninfo_to_dict(dsn)["dbname"]
    load(dsn, f"{ORDERS}; CREATE ROLE {role}; ALTER TABLE orders OWNER TO {role}")
    run(dsn, f"GRANT CREATE ON SCHEMA public TO {role}")
    as_owner = psycopg.conninfo.make_conninfo(dsn, options=f"-c role={role}")
    sql = "SELECT * FROM orders WHERE upper(note) = 'X'"
    assert (await trial_of(as_owner, "orders (lower(note))", sql)).diagnosis.cause == "expression"
    run(dsn, f"REVOKE TEMPORARY ON DATABASE {role} FROM public")
    found = (await trial_of(as_owner, "orders (note)", sql)).diagnosis
    assert (found.verdict, found.cause) == (Verdict.IGNORED, Cause.UNKNOWN)
    assert "temporary" in found.text
