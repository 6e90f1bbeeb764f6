import pytest

from console import catalog
from console.tui.screens.opening import screen_for
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from tests.support.driving import console, press, text, until
from tests.support.taskfile.task_files import (
    CHART,
    new_user,
    rain,
    task_file,
)

__all__ = ["new_user"]


@pytest.fixture(autouse=True)
def no_earlier_consent(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("home")))


def opened(file, folder, size=(160, 45)):
    return console(Job(catalog.find(str(file)), Workspace.at(folder)), size, screen_for)


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_consent_then_a_live_score_and_nothing_runs_or_shows_unasked(tmp_path, size):
    root = tmp_path / "rain"
    async with opened(CHART, root, size) as pilot:
        await until(pilot, "Run the task's grader?")
        await pilot.press("y")
        await until(pilot, "Score 0.00")
        await until(pilot, "逐日降雨记录")
        assert "七月" not in text(pilot)
        rain(root)
        await until(pilot, "Score 0.50")
        await pilot.press("R", "down", "enter")
        await until(pilot, "雨季是七月")
    assert not (root / "exec/rain.csv").exists()


async def test_a_grader_that_raises_is_reported_and_commands_still_run(tmp_path):
    file = task_file(tmp_path, "def grade(workspace_path): return 1 / 0")
    async with opened(file, tmp_path / "work") as pilot:
        await until(pilot, "Run the task's grader?")
        await pilot.press("y")
        await until(pilot, "ZeroDivisionError")
        await pilot.press("enter")
        await until(pilot, lambda: pilot.app.screen.pane)
        await pilot.pause()
        await pilot.press(*"expr 6000 + 789", "enter")
        await until(pilot, "6789")


async def test_a_task_file_that_is_saved_again_is_read_again(tmp_path):
    code = "def grade(workspace_path): return {'overall_score': %s}"
    async with opened(task_file(tmp_path, code % 0.25), tmp_path / "work") as pilot:
        await until(pilot, "Run the task's grader?")
        await press(pilot, "y", "Score 0.25")
        await press(pilot, "g", "10  def grade")
        await pilot.press("escape")
        task_file(tmp_path, code % 0.75, prompt="Do it better.")
        await until(pilot, "Do it better.")
        await until(pilot, "Score –")
        await press(pilot, "g", "Run the task's grader?")
        await press(pilot, "y", "Score 0.75")
        (tmp_path / "task.md").write_text("half saved")
        await until(pilot, "Score –")
