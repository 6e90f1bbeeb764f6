import pytest

from recipes.postgres.advisor.advice import ForeignKey
from recipes.postgres.advisor.costs.existing import DAY_S, Existing, reviewed


def index(name, columns, **fields):
    keys = [[column, "", "0"] for column in columns]
    return Existing("public", name, "t", "btree", keys, list(columns), **fields)


INDEXES = [
    index("idle", "a"),
    index("unique", "b", needed=True),
    index("for_a_key", "c"),
    index("in_a_plan", "d"),
    index("busy", "e", scans=9),
    index("stands_in", "fg"),
    index("covered", "f", scans=9),
]
KEYS = [ForeignKey("t_c_fkey", "public", "t", ["c"], "parent")]


def test_unused_needs_old_statistics_and_spares_what_has_another_job():
    review = reviewed(INDEXES, KEYS, [], {"in_a_plan"}, 30 * DAY_S, replica=False)
    assert {each.name: each.kind for each in review.drop} == {
        "covered": "covered",
        "idle": "unused",
    }
    assert "30 days ago. Replicas" in review.drop[1].why


@pytest.mark.parametrize(
    ("age_s", "replica", "words"), [(300, False, "5 minutes old"), (30 * DAY_S, True, "replica")]
)
def test_otherwise_it_is_only_a_note(age_s, replica, words):
    review = reviewed(INDEXES, KEYS, [], {"in_a_plan"}, age_s, replica)
    assert [each.name for each in review.drop] == ["covered"]
    assert words in review.note
