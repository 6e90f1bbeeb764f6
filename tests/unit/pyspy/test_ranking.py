import random

from recipes.pyspy.profiles.ranking import rank
from recipes.pyspy.profiles.reader import parse_profile
from tests.support.pyspy.profiles import sampled


def recording(weights, samples, run=1, seed=0):
    """Functions drawn by `weights`, each staying on the processor for `run` samples."""
    draws = random.Random(seed).choices("abcd", weights, k=samples // run)
    return sampled(*(name for name in draws for _ in range(run)))


def test_a_long_recording_settles_a_close_order():
    ranking = rank(recording((34, 29, 24, 13), 20_000))
    assert ranking.settled
    assert [function.name for function in ranking.top] == ["a", "b", "c"]
    assert ranking.sentence.startswith("The order is settled")


def test_as_many_samples_in_long_runs_do_not():
    ranking = rank(recording((34, 29, 24, 13), 20_000, run=200))
    assert not ranking.settled
    assert "not settled" in ranking.sentence


def test_third_place_must_be_clear_of_fourth():
    ranking = rank(sampled(*"aaaaabbbcd" * 500))
    assert not ranking.settled
    assert "places 3 and 4" in ranking.sentence and "tied" in ranking.sentence


def test_a_wrong_order_is_not_called_settled():
    rankings = [rank(recording((31, 30, 29, 10), 1200, run=8, seed=n)) for n in range(100)]
    wrong = [r for r in rankings if [f.name for f in r.top] != ["a", "b", "c"]]
    assert len(wrong) > 30
    assert not any(ranking.settled for ranking in wrong)


def test_too_little_to_go_on():
    assert "3 samples" in rank(sampled("a", "a", "b")).sentence
    assert not rank(parse_profile(b"a 9000\nb 3000\nc 10\n")).settled


def test_one_function_has_no_rival():
    assert rank(sampled(*["main;a"] * 300)).settled
