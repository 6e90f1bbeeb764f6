"""The "what if" figures, against what the rubric gives when the files really change."""

from contextlib import closing

import pytest

from console import demos
from recipes.core.grading.gains import criterion_weights, gains
from recipes.review.demo.demo_edits import Change, judge_off, matches, remove
from recipes.review.demo.sandbox import Sandbox
from tests.conftest import BUILT_IN
from tests.integration.review.test_sandbox import change


@pytest.fixture(params=BUILT_IN)
def sandbox(request):
    with closing(Sandbox(demos.find(request.param))) as made:
        yield made


def single_deliverables(sandbox):
    """For each criterion that has files of its own, the change that deletes them."""
    for stop in sandbox.demo.tour[2:-1]:
        names = [touch.name for touch in sandbox.play([stop], stop.against).file_changes]
        assert any(matches(name, sandbox.demo.deliverables) for name in names)
        yield stop.criteria[0], Change(stop.id, "", "", (remove(*names),))


def ranked(name, *ids):
    demo = demos.find(name)
    with closing(Sandbox(demo)) as sandbox:
        card = sandbox.play([change(demo, id) for id in ids], ()).card
    return {gain.criterion.id: gain for gain in gains(demo.rubric, card)}


def test_losing_a_deliverable_scores_what_the_table_foretold(sandbox):
    foretold = {each.criterion.id: each for each in criterion_weights(sandbox.demo.rubric)}
    off = Change("off", "", "", (judge_off,))
    for id, loss in single_deliverables(sandbox):
        real = [sandbox.play(made, ()).card.overall_score for made in ([loss], [loss, off])]
        assert real == pytest.approx(
            [foretold[id].lost.overall, foretold[id].lost_unjudged.overall]
        )


def test_each_stop_of_the_tour_gains_what_was_foretold(sandbox):
    for stop in sandbox.demo.tour[1:]:
        scene = sandbox.play([stop], stop.against)
        if len(stop.criteria) == 1:
            foretold = {g.criterion.id: g.now for g in gains(sandbox.demo.rubric, scene.before)}
            real = scene.card.overall_score - scene.before.overall_score
            assert foretold[stop.criteria[0]] == pytest.approx(real), stop.id


def test_a_judge_gains_nothing_while_there_is_no_picture(sandbox):
    card = sandbox.play(sandbox.demo.tour[:1], ()).card
    (judge,) = [g for g in gains(sandbox.demo.rubric, card) if g.criterion.title == "Vision judge"]
    assert (judge.now, judge.last) == pytest.approx((0, 0.4))


def test_the_lowest_cap_ranks_first_and_the_others_say_what_they_wait_for():
    found = ranked("postgres", "short-report", "two-indexes", "slower-query")
    assert list(found) == [11, 8, 13]
    assert [gain.now for gain in found.values()] == pytest.approx([0.05, 0, 0])
    assert [gain.last for gain in found.values()] == pytest.approx([0.55, 0.5, 0.4])
    assert found[11].note == "Lifts the caps at 0.45, 0.55. Then held at 0.50 until 8 is fixed."
    assert found[13].note == "Lifts the cap at 0.60. Held at 0.45 until 11 is fixed."


def test_a_fault_that_pays_and_a_criterion_with_no_points_are_named():
    assert "higher than the fix" in ranked("postgres", "diversity", "judge-denies-scan")[4].note
    assert ranked("pyspy")[7].note == "It carries no points."
