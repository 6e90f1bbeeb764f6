"""The advisor's decisions, on given measurements."""

from dataclasses import replace

import pytest

from recipes.postgres.advisor.analysis.candidates import reordered
from recipes.postgres.advisor.analysis.catalog import Column, Table
from recipes.postgres.advisor.measure.query_state import Outcome, QueryState
from recipes.postgres.advisor.measure.session import Statement
from recipes.postgres.advisor.search.benefit import weigh
from recipes.postgres.advisor.search.selection import Model
from recipes.postgres.sql.index import Index, Key, TableName
from recipes.postgres.sql.workload import parse_queries

TABLE = TableName("public", "t")
A, B = (Index(TABLE, (Key(name, (name,)),)) for name in "ab")


def measured(index, after_ms):
    """A query that takes 100 ms, and `after_ms` with the index."""
    state = QueryState(parse_queries("TABLE t")[0], Statement("TABLE t"), True, tables={TABLE})
    state.base.runs.append(100)
    uses = frozenset([index])
    state.outcomes["indexed"] = Outcome(uses, uses, 1, [after_ms], settled=True)
    return state


def choice(states, budget):
    return Model(states, {A: 10, B: 10}, {A: 0.1, B: 0.1}, budget).choose(frozenset(), 60)


@pytest.mark.parametrize(("other_ms", "chosen"), [(103, {A}), (110, set())])
def test_a_slowdown_beyond_noise_outweighs_any_gain(other_ms, chosen):
    assert choice([measured(A, 1), measured(A, other_ms)], 100) == chosen


@pytest.mark.parametrize(("budget", "chosen"), [(9, set()), (19, {B}), (20, {A, B})])
def test_the_budget_is_kept_to_the_byte(budget, chosen):
    assert choice([measured(A, 10), measured(B, 1)], budget) == chosen


@pytest.mark.parametrize(("small_ms", "chosen"), [(0.24, {A}), (0.6, {B})])
def test_at_equal_speed_the_far_smaller_index_wins(small_ms, chosen):
    state = measured(A, small_ms)
    state.outcomes["large"] = Outcome(frozenset([B]), frozenset([B]), 0.5, [0.2], settled=True)
    model = Model([state], {A: 10, B: 300}, {A: 0.1, B: 0.11}, 1000)
    assert model.choose(frozenset(), 60) == chosen


@pytest.mark.parametrize(("shared_ms", "chosen"), [(0.1, {B}), (0.5, {A, B})])
def test_hundredths_of_a_millisecond_buy_no_second_index(shared_ms, chosen):
    state = measured(B, shared_ms)
    state.outcomes["own"] = Outcome(frozenset([A]), frozenset([A]), 0.5, [0.04], settled=True)
    assert choice([state, measured(B, 1)], 100) == chosen


def test_a_query_that_is_called_more_often_gets_the_budget():
    states = [measured(A, 20), measured(B, 1)]
    assert choice(states, 10) == {B}
    states[0].query = replace(states[0].query, calls=1000)
    weigh(states)
    assert choice(states, 10) == {A}


def test_indexes_that_differ_in_the_order_of_their_first_keys_are_merged():
    a, b, c = (Key(name, (name,)) for name in "abc")
    table = Table(1, TABLE, "r", True, "owner", 1000, 10**6)
    table.columns = {n: Column(n, "int4", "N", 4, 1000, 0, False, 0, 0) for n in "abc"}
    merged = reordered([Index(TABLE, (a, b)), Index(TABLE, (b, a, c))], {TABLE: table})
    assert Index(TABLE, (a, b, c)) in merged
    assert not reordered([Index(TABLE, (a, b)), Index(TABLE, (a, c))], {TABLE: table})


@pytest.mark.parametrize(("after_ms", "helped"), [(80, True), (95, False)])
def test_a_gain_within_noise_is_no_help(after_ms, helped):
    state = measured(A, after_ms)
    assert state.helped_by(state.outcomes["indexed"]) == helped


@pytest.mark.parametrize(("value_of_a_second", "chosen"), [(0, {A}), (20, {B})])
def test_with_little_time_left_a_gain_that_is_already_proved_wins(value_of_a_second, chosen):
    unproved, proved = measured(A, 30), measured(B, 40)
    unproved.outcomes["indexed"].settled = False
    model = Model([unproved, proved], {A: 10, B: 10}, {A: 0.1, B: 0.1}, 10, value_of_a_second)
    assert model.choose(frozenset(), 60) == chosen


def test_a_plan_is_risky_in_so_far_as_it_resembles_a_slower_one():
    state = measured(A, 300)
    state.outcomes["indexed"].steps = frozenset("abcd")
    uses = frozenset([B])
    same, alike, other = (
        Outcome(uses, uses, 1, steps=frozenset(steps)) for steps in ("abcd", "abcde", "wxyz")
    )
    state.update_guesses([same, alike, other])
    assert 1 > same.risk > alike.risk > other.risk == 0
