import pytest

from recipes.review.scoring import score
from tests.support.driving import console, text, until
from tests.support.judge_server import serving
from tests.support.recorded import Recorded


@pytest.fixture
def run(tmp_path):
    return Recorded("pyspy", tmp_path)


async def test_the_operators_verdict_is_labelled_and_lapses(run):
    async with console(run.job, (80, 24)) as pilot:
        await pilot.press("j")
        await until(pilot, "Not judged yet")
        await pilot.press("y", "y")
        await until(pilot, "answered 2 of 3")
        assert score(run.job).overall_score == 0.6
        await pilot.press("y", "escape")
        await until(pilot, "Score 1.00 (operator's verdict)")
        assert score(run.job).as_json()["basis"] == "operator's verdict"
        run.save("flame.png", run.picture("flame.png"))
        await until(pilot, "Score 0.60")


async def test_nothing_is_sent_until_asked_and_a_failure_is_shown_as_one(run, monkeypatch):
    with serving(monkeypatch) as server:
        server.replies = [(403, "{}")]
        async with console(run.job) as pilot:
            await pilot.press("j")
            await until(pilot, "a sends these to little-eye")
            assert server.requests == []
            await pilot.press("a")
            await until(pilot, "Score 0.25 (judge failed)")
            assert "HTTP 403" in text(pilot)
            await pilot.press("x")
            await until(pilot, "Score 0.60")
            await pilot.press("a")
            await until(pilot, "Score 1.00")
        assert server.pictures() == [(run.results / "flame.png").read_bytes()]
