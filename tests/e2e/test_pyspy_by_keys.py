"""The py-spy recipe through the console, by keys alone."""

import os
import shutil

import pytest

from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.recipe import RECIPE
from recipes.review.scoring import score
from tests.e2e.test_pyspy_runs import THREADED
from tests.support.driving import console, text, until
from tests.support.pyspy.profiles import speedscope

EXPLANATION = (
    "Three wide bars sit side by side under one caller, each a little narrower than the last."
)


@pytest.fixture
def recorded(tmp_path):
    """A profile that was made elsewhere, with names that look like markup."""
    stacks = ["main;[bold]parse"] * 32 + ["main;<listcomp>"] * 27 + ["main;write (2)"] * 22
    (tmp_path / "results").mkdir()
    profile = speedscope({"main": (stacks + ["main"] * 19) * 10}, file="[red] a (1).py")
    (tmp_path / "results/profile.json").write_bytes(profile)
    return Job(RECIPE, Workspace.at(tmp_path))


async def press(pilot, cue, *keys):
    await until(pilot, cue)
    await pilot.press(*keys)


async def run_step(pilot, id):
    await until(pilot, lambda: pilot.app.screen.step.id == id and not pilot.app.screen.running)
    await pilot.press("enter")


async def test_keys_alone_get_every_criterion_but_the_judges(tmp_path):
    job = Job(RECIPE, Workspace.at(tmp_path))
    async with console(job, size=(80, 24)) as pilot:
        screen = pilot.app.screen
        await run_step(pilot, "start")
        await press(pilot, "Which program", "enter")
        await run_step(pilot, "record")
        while screen.step.id == "record":
            await until(pilot, lambda: screen.step.id != "record" or "s more" in text(pilot))
            if "s more" in text(pilot):
                await press(pilot, "until it is settled", "down", "down", "enter")
        await run_step(pilot, "read")
        await press(pilot, "Move to the hottest", "space", "right", "space", "right", "space")
        await press(pilot, "to keep these", "d")
        await run_step(pilot, "shoot")
        await press(pilot, "Must show", "enter")
        await run_step(pilot, "report")
        await press(pilot, "has 0 of 80", *EXPLANATION, "ctrl+s")
        await run_step(pilot, "stop")
        await until(pilot, "Stopped `bash run.sh`")
        await until(pilot, "0.60")
    assert [each.status for each in score(job).criteria] == ["pass"] * 7 + ["unjudged"]


async def test_escape_stops_a_recording_early_and_keeps_its_samples(tmp_path):
    shutil.copytree(THREADED, tmp_path, dirs_exist_ok=True)
    async with console(Job(RECIPE, Workspace.at(tmp_path), {"record_for": 9})) as pilot:
        await press(pilot, "Step 1 of 6", "down")
        await run_step(pilot, "record")
        await until(pilot, lambda: any(f" {n}/9" in text(pilot) for n in range(1, 5)))
        await pilot.press("escape")
        await until(pilot, "Saved in results/: profile.json")


async def test_a_hint_leaves_criterion_7_unjudged_and_odd_names_are_warned_about(recorded):
    async with console(recorded) as pilot:
        await run_step(pilot, "read")
        await press(pilot, "Move to the hottest", "d", "h", "h")
        await press(pilot, "Show the ranking?", "down", "enter")
        await press(pilot, "#1 [bold]parse 32.0%  #2 <listcomp> 27.0%  #3 write (2) 22.0%", "d")
        await press(pilot, "Step 4 of 6", "down")
        await run_step(pilot, "report")
        await press(pilot, "can't read <listcomp>", "ctrl+g", "ctrl+s")
        await until(pilot, "Saved in results/: report.md")
    seventh = score(recorded).criteria[6]
    assert (seventh.status, "came from a hint" in seventh.reason) == ("unjudged", True)


async def test_source_that_is_newer_than_the_profile_is_marked(recorded):
    (recorded.workspace.root / "[red] a (1).py").write_text("pass\n" * 50)
    os.utime(recorded.workspace.results / "profile.json", (1, 1))
    async with console(recorded) as pilot:
        await run_step(pilot, "read")
        await until(pilot, "Move to the hottest")
        if "Changed since" not in text(pilot):
            await pilot.press("l")
        await until(pilot, "Changed since the recording")


async def test_picks_can_be_undone_and_a_wrong_order_is_pointed_out(recorded):
    async with console(recorded) as pilot:
        await run_step(pilot, "read")
        await press(pilot, "Move to the hottest", "space", "u", "n", "space", "N", "space")
        await press(pilot, "#1 <listcomp> 27.0%  #2 [bold]parse 32.0%  #3 …", "n", "n", "space")
        await until(pilot, "not in order of self time")
