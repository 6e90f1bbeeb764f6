import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.postgres.practice.fix import Fix, InvalidFix, read_fix, says_no_index_helps
from recipes.postgres.practice.rows import difference
from recipes.postgres.practice.templates import make_case, topics

ROWS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), max_size=4)


@pytest.mark.parametrize("topic", topics(), ids=lambda topic: topic.id)
def test_a_seed_fixes_the_exercise_and_seeds_differ(topic):
    cases = [make_case(topic, seed, "C") for seed in range(20)]
    assert cases[7] == make_case(topic, 7, "C")
    assert len({case.data for case in cases}) == 20
    assert len({case.tables for case in cases}) > 3
    for case in cases:
        assert case.data != case.other_data
        assert case.solution not in " ".join([case.story, *case.hints])


@pytest.mark.parametrize("answer", ["No index helps", "-- no index helps.\r\n", "NO INDEX  HELPS;"])
def test_the_claim_is_read_however_it_is_typed(answer):
    assert says_no_index_helps(answer)
    assert not says_no_index_helps(f"{answer}\nANALYZE")


def test_a_fix_is_made_fit_for_a_transaction():
    fix = read_fix("SELECT ';';\ncreate index concurrently on t (a); vacuum (full, analyze) t -- x")
    assert fix == Fix(("CREATE INDEX ON t USING btree (a)", "ANALYZE t"), "SELECT ';'")


@pytest.mark.parametrize(
    "answer",
    ["CREATE STATISTICS s ON a, b FROM t", "ALTER TABLE t ALTER a SET STATISTICS 500"],
)
def test_statistics_are_a_fix(answer):
    assert read_fix(answer) == Fix((answer,))


@pytest.mark.parametrize(
    "answer",
    [
        "UPDATE t SET a = 1",
        "SET enable_seqscan = off",
        "ALTER TABLE t ALTER a SET STATISTICS 500, DROP b",
        "CREATE MATERIALIZED VIEW v AS SELECT 1",
        "CREATE EXTENSION hstore",
        "DO $$ BEGIN END $$",
        "SELECT 1; SELECT 2",
        "ANALYZE;" * 21,
    ],
)
def test_what_is_no_fix_is_refused(answer):
    with pytest.raises(InvalidFix) as refusal:
        read_fix(answer)
    assert refusal.value.reason == "refused"


@given(st.lists(st.sampled_from([*";'\"\\$\0\n(", "--", "/*", "*/", "ANALYZE", "SELECT 1", " "])))
def test_any_text_is_a_fix_or_is_explained(parts):
    try:
        fix = read_fix("".join(parts))
    except InvalidFix as invalid:
        assert invalid.headline
    else:
        assert all(statement.startswith("ANALYZE") for statement in fix.statements)


@given(ROWS, ROWS)
def test_rows_differ_exactly_when_they_are_not_the_same(wanted, found):
    assert (difference(wanted, found, ordered=True) is None) == (wanted == found)
    assert (difference(wanted, found, ordered=False) is None) == (sorted(wanted) == sorted(found))
