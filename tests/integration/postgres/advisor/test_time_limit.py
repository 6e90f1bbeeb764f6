"""Stopping at any moment leaves proved advice, and says that the time was the cause."""

import asyncio
import itertools

import pytest

from recipes.postgres.advisor.advise import Options, advise
from recipes.postgres.advisor.measure.time_budget import OutOfTime
from recipes.postgres.advisor.measure.trial_indexes import RealIndexes
from recipes.postgres.advisor.search import rounds
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import BY_CODE, BY_CUSTOMER, ORDERS, add_hypopg, load


def stop_after_builds(monkeypatch, number):
    """Each round builds one index, and the time runs out in the build after `number`."""
    build, builds = RealIndexes._build, itertools.count(1)

    async def limited(self, index):
        if next(builds) > number:
            raise OutOfTime
        await build(self, index)

    monkeypatch.setattr(RealIndexes, "_build", limited)
    monkeypatch.setattr(rounds, "FIRST_BUILDING", 0)


@pytest.mark.parametrize("builds", [0, 1])
def test_a_search_that_is_cut_off_keeps_what_it_proved_and_names_the_time(dsn, monkeypatch, builds):
    load(dsn, ORDERS)
    stop_after_builds(monkeypatch, builds)
    advice = asyncio.run(advise(dsn, parse_queries(BY_CUSTOMER + BY_CODE)))
    assert len(advice.indexes) == builds
    notes = [query.note for query in advice.queries if not query.indexes]
    assert len(notes) == 2 - builds
    assert all("--time-limit" in note for note in notes)
    assert "time limit cut the search short" in advice.warnings[-1]


@pytest.mark.matrix
def test_hundreds_of_queries_get_advice(dsn):
    columns = ", ".join(f"i * {n} % {1000 + n} AS a{n}" for n in range(1, 31))
    load(dsn, f"CREATE TABLE wide AS SELECT {columns} FROM generate_series(1, 10000) AS i")
    add_hypopg(dsn)
    pairs = itertools.islice(itertools.combinations(range(1, 31), 2), 400)
    sql = "".join(f"SELECT a1 FROM wide WHERE a{x} = 5 AND a{y} = 7;" for x, y in pairs)
    advice = asyncio.run(advise(dsn, parse_queries(sql), Options(estimate=True, time_limit_s=15)))
    assert len(advice.queries) == 400
    assert advice.indexes
