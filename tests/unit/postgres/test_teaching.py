import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.postgres.diagnosis.model import Cause, Diagnosis, Trial, Verdict
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.hints import Hint, next_level, still_useful
from recipes.postgres.teaching.plan_help import node_help
from recipes.postgres.teaching.predictions import Topic
from recipes.postgres.teaching.prompt.sql_completion import Names, complete
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.postgres.teaching.prompt.sql_statements import statements
from recipes.postgres.teaching.record import QueryRecord

PLAN = parse_plan(
    "Seq Scan on loan  (cost=0.00..9.00 rows=2 width=4) (actual time=0.1..4.0 rows=900 loops=50)\n"
    "  Buffers: shared hit=100 read=28\nExecution Time: 200.0 ms"
)
NAMES = Names(['lib."Loan"', "reader"], ["reader_id", '"Due"', ":Q1"])


def test_help_has_the_nodes_own_numbers():
    said = dict(node_help(PLAN, PLAN.root))
    assert "all of loan" in said["Seq Scan"]
    assert "200 ms was its own: 100%" in said["Own time"]
    assert "900 rows a loop makes 45k" in said["Loops"]
    assert "expected 2 rows a loop, and got 900. That is far off" in said["Estimate"]
    assert "128 (1.0 MB), of which 28" in said["Buffers"]
    assert "200 ms" not in dict(node_help(PLAN, PLAN.root, hide_own_time=True))["Own time"]


def test_no_hint_is_spent_on_what_was_worked_out():
    assert next_level([], set()) == 1
    assert next_level([Hint(1, "")], {Topic.NODE}) == 3
    assert next_level([Hint(5, "")], set(Topic)) == 5


def test_the_clue_on_where_to_look_goes_once_the_node_is_known():
    hints = [Hint(1, "look"), Hint(3, "why")]
    assert still_useful(hints[:1], set()) == hints[:1]
    assert still_useful(hints, {Topic.NODE}) == hints[1:]


def test_help_says_which_nodes_time_is_compilation():
    plan = parse_plan(
        "Limit  (cost=0..9 rows=1 width=4) (actual time=50.0..900.0 rows=1 loops=1)\n"
        "  ->  Seq Scan on t  (cost=0..9 rows=1 width=4) (actual time=0.1..849.0 rows=1 loops=1)\n"
        "JIT:\n  Functions: 3\n"
        "  Timing: Generation 1.0 ms, Inlining 10.0 ms, Optimization 20.0 ms, Emission 20.0 ms, "
        "Total 51.0 ms\nExecution Time: 902.0 ms"
    )
    assert "includes 50.0 ms" in dict(node_help(plan, plan.root))["JIT"]
    assert "JIT" not in dict(node_help(plan, plan.bottleneck))


def test_attempts_are_stored_with_a_version_for_one_text_of_the_query(tmp_path):
    record = QueryRecord(tmp_path, Query("Q1", "", "SELECT 1"))
    diagnosis = Diagnosis(Verdict.IGNORED, Cause.CAST, "why", "next")
    for ddl in "abc":
        record.add_trial(Trial(ddl, "Q1", diagnosis, False, 2.0, None, 8192, PLAN, PLAN))
    first, second, _ = sorted(tmp_path.rglob("*.json"))
    second.write_text('{"version": 1, "ddl": ')
    assert [(t.ddl, t.diagnosis, t.plan.raw) for t in record.trials()] == [
        (ddl, diagnosis, PLAN.raw) for ddl in "ac"
    ]
    assert QueryRecord(tmp_path, Query("Q1", "", "SELECT 2")).trials() == ()
    first.write_text(json.dumps(json.loads(first.read_text()) | {"version": 2}))
    with pytest.raises(BadInput, match="newer"):
        record.trials()


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("sel", "SELECT"),
        ("select * from rea", "select * from reader"),
        ("select * from lo", 'select * from lib."Loan"'),
        ("select l.du", 'select l."Due"'),
        ("select rea", "select reader"),
        ("explain :q", "explain :Q1"),
        ("\\ke", "\\keep"),
        ("select zz", "select zz"),
    ],
)
def test_completion(typed, completed):
    found = complete(typed, NAMES)
    assert typed.removesuffix(found.typed) + found.replacement == completed


@given(st.lists(st.sampled_from(["COMMIT", "SELECT 1", ";", "'", "--", "\n", "\\d", ":Q1", "\0"])))
def test_any_text_is_sorted_or_refused(words):
    typed = " ".join(words)
    try:
        found = list(statements(typed))
    except BadInput as error:
        assert error.cause
    else:
        assert all(each.sql in typed for each in found)


def test_the_history_stores_no_password(tmp_path):
    history = History(tmp_path / "history.json")
    for typed in ("SELECT 1", "SELECT 1", "ALTER ROLE me PASSWORD 'hunter2'"):
        history.add(typed)
    assert History(tmp_path / "history.json").entries == ["SELECT 1"]
