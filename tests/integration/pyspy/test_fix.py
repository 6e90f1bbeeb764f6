"""The optional fix step, and the debrief."""

import sys
from dataclasses import replace

from recipes.core.engine.autopilot import Autopilot
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.profiles.reader import read_profile
from recipes.pyspy.recipe import RECIPE
from recipes.pyspy.recording.target import Target
from recipes.pyspy.teaching import fix_trial
from recipes.pyspy.teaching.fix_trial import FixTrial
from recipes.pyspy.teaching.program_copy import ProgramCopy
from tests.support.driving import answer, console, press, text, until
from tests.support.pyspy.profiles import speedscope

PROGRAM = """\
import itertools, time

def fetch():
    time.sleep(2)

def main():
    for batch in BATCHES:
        fetch()
        print("batch", batch)
    open("total.txt", "w").write("7")

main()
"""
FAST = ("sleep(2)", "sleep(0.01)")
# FAST lasts one sampling interval, so it may get no sample. This lasts fifty.
FAST_AND_SAMPLED = ("sleep(2)", "sleep(0.5)")


def recorded(folder, batches):
    (folder / "results").mkdir(parents=True)
    (folder / "victim.py").write_text(PROGRAM.replace("BATCHES", batches))
    (folder / "run.sh").write_text(f"exec {sys.executable} victim.py\n")
    stacks = ["main;fetch"] * 60 + ["main;parse"] * 25 + ["main;save"] * 10 + ["main"] * 5
    profile = speedscope({"main": stacks * 10}, file=str(folder / "victim.py"))
    (folder / "results/profile.json").write_bytes(profile)
    return Workspace.at(folder)


async def prepared(tmp_path, batches):
    workspace = recorded(tmp_path / "work", batches)
    copy = ProgramCopy.of(workspace, Target(), read_profile(workspace.results / "profile.json"))
    trial = await FixTrial.prepare(copy, tmp_path, lambda seconds: None)

    async def check(*edits):
        source = copy.source
        for old, new in edits:
            source = source.replace(old, new)
        return (await trial.check(source, lambda seconds: None))[0]

    return trial, check


async def test_a_program_that_never_ends_is_compared_up_to_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(fix_trial, "ENOUGH_S", 3)
    trial, check = await prepared(tmp_path, "itertools.count()")
    assert "to print" in trial.work
    fixed = await check(FAST)
    assert fixed.gained and "with the same output" in fixed.headline
    changed = await check(FAST, ("count()", "count(1)"))
    assert (changed.gained, changed.details[0]) == (
        False,
        "Line 1 is “batch 1”, and was “batch 0”.",
    )


async def test_a_changed_file_or_a_failure_is_no_gain(tmp_path):
    _, check = await prepared(tmp_path, "[1]")
    for edit, told in [(('"7"', '"8"'), "It writes total.txt"), (("main()\n", "mian()\n"), "mian")]:
        result = await check(FAST, edit)
        assert not result.gained and told in " ".join(result.details)
    assert not (tmp_path / "work/total.txt").exists()


async def test_a_fix_that_gets_no_sample_still_gains_and_says_so(tmp_path, monkeypatch):
    _, check = await prepared(tmp_path, "[1]")
    assert "no profile" not in " ".join((await check(FAST_AND_SAMPLED)).details)
    monkeypatch.setattr(fix_trial, "own_code", lambda profile: None)
    result = await check(FAST)
    assert result.gained and "there is no profile to compare" in result.details[-1]


async def test_a_wrong_pick_and_a_fix_reach_the_debrief(tmp_path):
    workspace = recorded(tmp_path, "[1]")
    before = (tmp_path / "victim.py").read_text()
    async with console(Job(RECIPE, workspace), size=(80, 24)) as pilot:
        screen = pilot.app.screen
        await until(pilot, "Step 3 of 7")
        await press(pilot, "D", "Nothing to look back on yet")
        await press(pilot, "escape enter", "Move to the hottest")
        await answer(pilot, "up space", "main is wide because of what it calls")
        await answer(pilot, "u down space n space n space", "#3 save")
        assert "is wide because" not in text(pilot)
        await answer(pilot, "d", "Step 4 of 7")

        await press(pilot, "down down down enter", "again in a copy")
        await answer(pilot, "y", "Make fetch faster")
        await answer(pilot, "ctrl+g", "time.sleep(2)`")
        screen.pane.editor.load_text(before.replace(*FAST_AND_SAMPLED))
        await answer(pilot, "ctrl+s", "faster, with the same output")
        await answer(pilot, "ctrl+t", "On the clock")
        await press(pilot, "escape", "Make fetch faster")
        await answer(pilot, "ctrl+n", lambda: not screen.running and screen.statuses[-1].done)

        await pilot.resize_terminal(120, 60)
        await press(pilot, "D", "The next time")
        for words in ("#1 · fetch", "main is wide because", "faster, with the same output"):
            assert words in text(pilot)
    assert (tmp_path / "victim.py").read_text() == before
    assert [each.name for each in workspace.results.iterdir()] == ["profile.json"]


async def test_hands_free_runs_skip_an_optional_step(tmp_path):
    events = []
    job = Job(replace(RECIPE, steps=(RECIPE.step("fix"),)), recorded(tmp_path, "[1]"))
    assert await Autopilot(events.append, lambda prompt: True).run(job) is None
    assert events == []
