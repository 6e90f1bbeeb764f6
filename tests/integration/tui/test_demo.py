import subprocess

import pytest

from console.tui.screens.demo.opening import demo_screen
from tests.support.driving import console, until
from tests.support.recorded import Recorded
from tests.support.running import OPSCONSOLE


def demo(name, folder=None, size=(160, 45)):
    return console(None, size, lambda _, cleanup: demo_screen(name, folder, cleanup))


async def choose(pilot, id):
    screen = pilot.app.screen
    await pilot.press("home", *["down"] * [each.id for each in screen._listed].index(id))


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_tour_goes_from_nothing_to_full_marks(size):
    async with demo("postgres", size=size) as pilot:
        await until(pilot, "five slow queries")
        await until(pilot, "Score 0.00")
        await pilot.press(*["enter"] * 14)
        await until(pilot, "Score 0.60")
        await pilot.press("enter")
        await until(pilot, "Score 1.00 (simulated verdict)")
        scratch = pilot.app.screen.sandbox.job.workspace.root
        assert (scratch / "results/comparison_report.md").exists()
    assert not scratch.exists()


async def test_the_sandbox_breaks_a_copy_and_undoes_it(tmp_path):
    own = Recorded("pyspy", tmp_path)
    report = own.read("report.md")
    async with demo("pyspy", own.root) as pilot:
        await pilot.press("2")
        await until(pilot, "Score 1.00")
        for change, score in (("swap-hotspots", "0.94"), ("judge-off", "0.50")):
            await choose(pilot, change)
            await pilot.press("enter")
            await until(pilot, f"Score {score}")
        copy = pilot.app.screen.sandbox.job.workspace.results / "report.md"
        assert copy.read_text() != report == own.read("report.md")
        await pilot.press("u")
        await until(pilot, "Score 0.94")
        await pilot.press("u")
        await until(pilot, "Score 1.00")
        assert copy.read_text() == report


async def test_a_scenario_and_its_score_view_then_the_other_recipe():
    async with demo("postgres", size=(80, 24)) as pilot:
        await pilot.press("3")
        await choose(pilot, "truthful-judge")
        await until(pilot, "Score 0.65")
        await pilot.press("S")
        await until(pilot, "Core deliverables")
        await until(pilot, "Simulated judge")
        await pilot.press("escape", "r")
        await until(pilot, "Python hotspots")


def test_with_no_terminal_and_no_outside_program_it_prints(monkeypatch):
    monkeypatch.setenv("PATH", "")
    said = subprocess.run([OPSCONSOLE, "demo"], capture_output=True, text=True, check=True).stdout
    assert "Verdicts are simulated" in " ".join(said.split())
    assert "0.600 → 1.000" in said
