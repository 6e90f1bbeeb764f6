from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.pyspy.profiles.layout import Flame
from recipes.pyspy.profiles.reader import parse_profile
from tests.support.pyspy.profiles import named, sampled, speedscope

STACKS = st.lists(st.text("abc", max_size=4), min_size=1, max_size=20).filter(any)


def picture(flame, columns, zoom=None):
    """Each column's stack, as a word."""
    words = [""] * columns
    for row in list(flame.rows(columns, zoom))[1:]:
        for box, left, right in row:
            for x in range(left, right):
                words[x] += box.label
    return words


def test_left_heavy_puts_the_heaviest_call_first():
    profile = sampled("m;a", "m;b", "m", "m;b;c", "", "m;b")
    assert picture(Flame(profile), 6) == ["mbc", "mb", "mb", "ma", "m", ""]


@given(STACKS)
def test_a_column_for_each_sample_draws_every_sample(stacks):
    profile = sampled(*map(";".join, stacks))
    assert picture(Flame(profile, time_order=True), len(stacks)) == stacks
    assert Counter(picture(Flame(profile), len(stacks))) == Counter(stacks)


def test_time_order_merges_only_neighbours():
    flame = Flame(sampled("m;a", "m;a;x", "m;b", "m;a"), time_order=True)
    row = list(flame.rows(4))[2]
    assert [(s.box.label, flame.percent(s.box)) for s in row] == [
        ("a", pytest.approx(50)), ("b", pytest.approx(25)), ("a", pytest.approx(25)),
    ]  # fmt: skip


def test_threads_apart_busiest_first():
    profile = parse_profile(speedscope({"1": ["a"], "2": ["a", "b", "b"]}))
    assert picture(Flame(profile, apart=True), 4) == ["2b", "2b", "2a", "1a"]
    assert picture(Flame(profile), 4) == ["a", "a", "b", "b"]


@pytest.mark.parametrize("time_order", [False, True])
def test_a_box_too_narrow_to_draw_can_be_found_and_zoomed(time_order):
    profile = sampled(*["m;a"] * 500, "m;z;y", "m;z")
    flame = Flame(profile, time_order=time_order)
    assert set(picture(flame, 10)) == {"ma"}
    assert picture(flame, 2, flame.find(named(profile, "z"))) == ["mzy", "mz"]
