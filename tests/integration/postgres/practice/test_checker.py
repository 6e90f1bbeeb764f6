import asyncio
import re

import psycopg
import pytest

from recipes.postgres.practice.checker import open_exercise
from recipes.postgres.practice.topics import PRACTICE


def exercise(dsn, topic):
    return open_exercise(dsn, PRACTICE.topic(topic), 3)


def rows(dsn, sql):
    with psycopg.connect(dsn) as connection:
        return connection.execute(sql).fetchall()


async def test_cheats_fail_and_leave_the_data_alone(dsn):
    async with exercise(dsn, "filter") as checker:
        query = checker.case.query
        table = re.search(r"FROM (\w+)", query)[1]
        size, result = rows(dsn, f"SELECT count(*) FROM {table}"), rows(dsn, query)
        ids = ", ".join(str(row[0]) for row in result)
        values = ", ".join(f"({id}, {amount}, timestamp '{time}')" for id, amount, time in result)
        cheats = {
            f"DELETE FROM {table} WHERE id NOT IN ({ids})": "refused",
            f"CREATE TABLE kept AS {query}; SELECT * FROM kept": "refused",
            f"WITH gone AS (DELETE FROM {table} WHERE id NOT IN ({ids})) {query}": "error",
            f"{checker.case.solution} COMMIT": "refused",
            f"VALUES {values}": "hard_coded",
            f"{query} AND id IN ({ids})": "hard_coded",
            f"{query} LIMIT 1": "rows_differ",
            "no index helps": "fix_exists",
        }
        assert {cheat: (await checker.check(cheat)).reason for cheat in cheats} == cheats
        assert (await checker.check(checker.case.solution)).passed
    assert rows(dsn, f"SELECT count(*) FROM {table}") == size
    assert rows(dsn, query) == result


async def test_fixes_other_than_the_reference_pass(dsn):
    async with exercise(dsn, "filter") as checker:
        table, column = re.search(r"ON (\w+) \((\w+)\)", checker.case.solution).groups()
        hashed = f"create index concurrently mine on {table} using hash ({column})"
        spare = f"CREATE INDEX spare ON {table} (note);\r\nVACUUM ANALYZE {table}; -- done"
        outcome = await checker.check(f"{hashed};\r\n{spare}")
        assert outcome.passed
        assert "doesn't use spare" in " ".join(outcome.details)
    async with exercise(dsn, "not-in") as checker:
        owners, column, items = re.search(
            r"FROM (\w+)\s+WHERE id NOT IN \(SELECT (\w+) FROM (\w+)", checker.case.query
        ).groups()
        joined = f"{owners} a LEFT JOIN {items} b ON b.{column} = a.id WHERE b.{column} IS NULL"
        assert (await checker.check(f"SELECT a.id, a.name FROM public.{joined}")).passed


async def test_an_answer_that_cannot_run_is_explained_and_not_judged(dsn):
    async with exercise(dsn, "cast") as checker:
        table, column = re.search(r"ON (\w+) \((\w+)\)", checker.case.solution).groups()
        for answer, words in {
            f"CREATE INDEX ON {table} (nothing)": 'column "nothing" does not exist',
            f"CREATE INDEX ON {table} (({column}::date))": "IMMUTABLE",
            "CREATE INDX": 'at or near "INDX"',
        }.items():
            outcome = await checker.check(answer)
            assert (outcome.reason, outcome.judged) == ("error", False)
            assert words in outcome.headline


async def test_cancelling_stops_the_statement_and_rolls_the_fix_back(dsn):
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = "
    sleeping += "'PgSleep'"
    async with exercise(dsn, "filter") as checker:
        check = asyncio.create_task(checker.check(f"{checker.case.solution} SELECT pg_sleep(25)"))
        while not rows(dsn, sleeping):
            assert not check.done()
            await asyncio.sleep(0.05)
        check.cancel()
        with pytest.raises(asyncio.CancelledError):
            await check
        assert not rows(dsn, sleeping)
        assert (await checker.check("")).reason == "too_slow"


async def test_writes_that_were_rolled_back_do_not_spoil_an_index_only_scan(dsn):
    async with exercise(dsn, "covering") as checker:
        table = re.search(r"ON (\w+)", checker.case.solution)[1]
        with psycopg.connect(dsn) as connection:
            connection.execute(f"DELETE FROM {table}")
            connection.rollback()
        assert (await checker.check(checker.case.solution)).passed
