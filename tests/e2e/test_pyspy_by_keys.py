"""The py-spy recipe through the console, by keys alone."""

import os
import re
import shutil

import pytest

from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.recipe import RECIPE
from recipes.pyspy.steps import record
from recipes.review.scoring import score
from tests.e2e.test_pyspy_runs import THREADED
from tests.support.driving import answer, console, press, text, until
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


def is_asking(pilot):
    """A pane's words stay on the screen after it is answered, so they can't tell."""
    return bool(pilot.app.screen.pane and pilot.app.screen.pane.waiting)


def is_at(pilot, id):
    return pilot.app.screen.step.id == id and not pilot.app.screen.running


async def run_step(pilot, id, then):
    await until(pilot, lambda: is_at(pilot, id))
    await press(pilot, "enter", then)


async def test_keys_alone_get_every_criterion_but_the_judges(tmp_path):
    job = Job(RECIPE, Workspace.at(tmp_path))
    async with console(job, size=(80, 24)) as pilot:
        await run_step(pilot, "start", "Which program")
        await answer(pilot, "enter", lambda: is_at(pilot, "record"))
        await press(pilot, "enter", lambda: is_asking(pilot) or is_at(pilot, "read"))
        if is_asking(pilot):
            await until(pilot, "until it is settled")
            await answer(pilot, "down down enter", lambda: not is_asking(pilot))
            await until(pilot, lambda: is_at(pilot, "read"), 2 * record.LIMIT_S)
        await run_step(pilot, "read", "Move to the hottest")
        picks = "space right space right space"
        await answer(pilot, picks, lambda: re.search(r"#3 \w", text(pilot)))
        await answer(pilot, "d", lambda: is_at(pilot, "shoot"))
        await run_step(pilot, "shoot", "Must show")
        await answer(pilot, "enter", lambda: is_at(pilot, "report"))
        await run_step(pilot, "report", "has 0 of 80")
        keys = " ".join("space" if each == " " else each for each in EXPLANATION)
        await answer(pilot, keys, "last.")
        await answer(pilot, "ctrl+s", lambda: is_at(pilot, "stop"))
        await run_step(pilot, "stop", "Stopped `bash run.sh`")
        await until(pilot, "Score 0.60")
    assert [each.status for each in score(job).criteria] == ["pass"] * 7 + ["unjudged"]


async def test_escape_stops_a_recording_early_and_keeps_its_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "FIRST_S", 900)  # so that only the key can end it
    shutil.copytree(THREADED, tmp_path, dirs_exist_ok=True)
    async with console(Job(RECIPE, Workspace.at(tmp_path), {"record_for": 900})) as pilot:
        await press(pilot, "down", "Step 2 of 7")
        await run_step(pilot, "record", lambda: re.search(r" [1-9]\d*/900", text(pilot)))
        await press(pilot, "escape", "Saved in results/: profile.json")


async def test_a_hint_leaves_criterion_7_unjudged_and_odd_names_are_warned_about(recorded):
    async with console(recorded) as pilot:
        await run_step(pilot, "read", "Move to the hottest")
        await answer(pilot, "d h h", "Show the ranking?")
        ranking = "#1 [bold]parse 32.0%  #2 <listcomp> 27.0%  #3 write (2) 22.0%"
        await press(pilot, "down enter", ranking)
        await answer(pilot, "d", lambda: is_at(pilot, "shoot"))
        await press(pilot, "down", "Step 5 of 7")
        await run_step(pilot, "report", "can't read <listcomp>")
        await answer(pilot, "ctrl+g ctrl+s", "Saved in results/: report.md")
    seventh = score(recorded).criteria[6]
    assert (seventh.status, "came from a hint" in seventh.reason) == ("unjudged", True)


async def test_source_that_is_newer_than_the_profile_is_marked(recorded):
    (recorded.workspace.root / "[red] a (1).py").write_text("pass\n" * 50)
    os.utime(recorded.workspace.results / "profile.json", (1, 1))
    async with console(recorded, size=(80, 24)) as pilot:  # too small to show the source unasked
        await run_step(pilot, "read", "Move to the hottest")
        await answer(pilot, "l", "Changed since the recording")


async def test_picks_can_be_undone_and_a_wrong_order_is_pointed_out(recorded):
    async with console(recorded) as pilot:
        await run_step(pilot, "read", "Move to the hottest")
        picks = "#1 <listcomp> 27.0%  #2 [bold]parse 32.0%  #3 …"
        await answer(pilot, "space u n space N space", picks)
        await answer(pilot, "n n space", "not in order of self time")
