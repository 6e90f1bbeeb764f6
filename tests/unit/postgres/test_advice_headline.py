from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Advice, AdvisedIndex, QueryAdvice
from recipes.postgres.sql.workload import Query

INDEX = AdvisedIndex("i", "CREATE INDEX;", "CREATE INDEX", "public", "t", "t (a)", 1024)


def query(basis, total_ms, before, after):
    unit = "ms" if basis == "measured" else "cost"
    return QueryAdvice(
        "Q1", "", "", basis,
        indexes=(INDEX,) if after < before else (),
        source=Query("Q1", "", "", total_ms=total_ms),
        **{f"before_{unit}": before, f"after_{unit}": after},
    )  # fmt: skip


def headline(*queries):
    return report.headline(Advice((INDEX,), queries)).partition(": ")[2]


def test_the_recorded_time_is_cut_by_the_measured_speed_up():
    queries = query("measured", 800, 4, 1), query("measured", 200, 9, 9)
    planned = query("estimated", 5000, 100, 1)
    assert headline(*queries, planned) == "saves 600 ms of 1,000 ms (60%) on 2 queries"


def test_a_gain_that_was_only_estimated_says_so():
    idle = query("measured", 200, 9, 9)
    assert headline(idle, query("estimated", 800, 4, 1)).startswith("may save 600 ms of 800 ms")
    assert headline(idle, query("estimated", None, 4, 1)) == "4.0× lower estimated cost on 1 query"
