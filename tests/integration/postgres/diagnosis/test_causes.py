"""Each index gets its true cause. The cases are the last lines of the files in schemas/."""

import re
from collections import Counter
from pathlib import Path

import psycopg
import pytest

from recipes.postgres.advisor.user_indexes import try_index
from recipes.postgres.diagnosis.existing import diagnose_existing
from recipes.postgres.diagnosis.model import Cause, Verdict
from recipes.postgres.server.connection import connect
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import indexes_in, load, run

SCHEMAS = {
    path.stem: path.read_text() for path in sorted((Path(__file__).parent / "schemas").iterdir())
}
CASES = [
    (schema, *case)
    for schema, text in SCHEMAS.items()
    for case in re.findall(r"^-- (\w+) +\| (.*?) \| (.*)$", text, re.MULTILINE)
]


@pytest.fixture(scope="module")
def database(cluster):
    run(cluster.dsn, "CREATE DATABASE diagnosis")
    dsn = psycopg.conninfo.make_conninfo(cluster.dsn, dbname="diagnosis")
    before, after = zip(*(text.split("-- after ANALYZE") for text in SCHEMAS.values()), strict=True)
    load(dsn, "\n".join(before))
    run(dsn, "\n".join(after))
    run(dsn, "VACUUM FULL")
    run(dsn, "VACUUM")
    yield dsn
    run(cluster.dsn, "DROP DATABASE diagnosis WITH (FORCE)")


async def trial_of(dsn, index, sql):
    return await try_index(dsn, parse_queries(sql)[0], f"CREATE INDEX ON {index}")


def test_every_cause_has_a_case_on_three_schemas():
    schemas = Counter(cause for _, cause in {case[:2] for case in CASES})
    assert min(schemas[cause] for cause in ("right", *Cause)) >= 3


@pytest.mark.parametrize(
    ("cause", "index", "sql"), [pytest.param(*case[1:], id="-".join(case[:2])) for case in CASES]
)
async def test_cause(database, cause, index, sql):
    found = (await trial_of(database, index, sql)).diagnosis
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
