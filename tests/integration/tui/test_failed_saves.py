"""What a person typed outlives a disk that won't take it."""

import shutil

import pytest

import assets
from console import catalog
from recipes.core.engine.questions import Prose
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.deliverables import OPTIMIZATION_PLAN, REPORT
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.workspace.replies import load_replies
from tests.support.driving import answer, console, press, text, until
from tests.support.postgres.guided import LATEST_TRIP, reach_the_plans, short_job
from tests.support.postgres.transit_workspace import TRANSIT
from tests.support.running import Command
from tests.support.taskfile.console import solving
from tests.support.taskfile.task_files import task_file
from tests.support.terminal import Terminal
from widgets.sql.field import SqlField

GRADER = "def grade(transcript, workspace_path): return {'said': 0.0}"
CAUSES = {"fill": "No space left on device", "protect": "Read-only file system"}


def recorded(recipe, folder):
    pictures = shutil.ignore_patterns("*.png")
    root = shutil.copytree(assets.path(f"demo/{recipe}"), folder / "work", ignore=pictures)
    return Job(catalog.find(recipe), Workspace.at(root))


async def next_pane(pilot, last):
    screen = pilot.app.screen
    await until(pilot, lambda: screen.pane not in (None, last) and screen.pane.has_focus_within)
    await pilot.pause()


@pytest.mark.parametrize("fault", CAUSES)
async def test_the_report_stays_in_the_editor_and_saving_again_works(disk, fault):
    job = recorded("postgres", disk.path)
    async with console(job) as pilot:
        pilot.app.screen._run(job.recipe.step("report"))
        await until(pilot, "characters")
        getattr(disk, fault)()
        await pilot.press(*"zebra")
        first = pilot.app.screen.pane
        await pilot.press("ctrl+s")
        await next_pane(pilot, first)
        assert f"Not saved. {CAUSES[fault]}" in text(pilot) and "zebra" in text(pilot)
        disk.repair()
        await press(pilot, "s ctrl+s", lambda: not pilot.app.screen.running)
        assert "zebras" in (job.workspace.results / REPORT).read_text()
        assert not pilot.app.unsaved


async def test_any_step_gets_back_a_text_whose_draft_could_not_be_written(disk):
    async with console(recorded("postgres", disk.path)) as pilot:
        screen = pilot.app.screen
        question = Prose("notes", "Say something.", "", "")
        screen.engine_thread._submit(screen.engine_thread.ask(question))
        await until(pilot, "0 characters")
        disk.fill()
        await press(pilot, "e l k ctrl+s", lambda: not screen.pane.waiting)
        first = screen.pane
        screen.engine_thread._submit(screen.engine_thread.ask(question))
        await next_pane(pilot, first)
        assert screen.query_one("ProsePane TextArea").text == "elk"


async def test_a_draft_that_an_editor_saved_in_latin_1_is_not_overwritten(tmp_path):
    job, question = recorded("postgres", tmp_path), Prose("notes", "Say something.", "", "")
    (draft := question.draft(job.workspace)).parent.mkdir(parents=True)
    draft.write_bytes(b"Z\xfcrich")
    async with console(job) as pilot:
        pilot.app.screen.engine_thread._submit(pilot.app.screen.engine_thread.ask(question))
        await until(pilot, "0 characters")
        await press(pilot, "a", "1 characters")
    assert draft.with_suffix(".unread.md").read_bytes() == b"Z\xfcrich"


async def test_a_reply_is_saved_once_there_is_room(disk, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(disk.path))
    file, workspace = task_file(tmp_path, GRADER), Workspace(tmp_path / "work", True)
    async with solving(file, workspace.root) as pilot:
        disk.fill()
        await press(pilot, "r e l k", "not saved")
        disk.repair()
        await until(pilot, lambda: "elk" in load_replies(read_task(file), workspace))


def test_quitting_asks_first_and_prints_what_could_not_be_saved(disk, tmp_path):
    file = task_file(tmp_path, GRADER)
    command = Command(XDG_STATE_HOME=str(disk.path))
    command.run("run", file, "-w", tmp_path / "work", "--yes")
    terminal = Terminal(command, "open", file, "-w", tmp_path / "work", size=(160, 45))
    terminal.expect("0.00")
    disk.fill()
    terminal.type("r")
    terminal.type("zebra")
    terminal.expect("not saved")
    terminal.type("\x11")
    terminal.expect("Quitting prints it")
    terminal.process.terminate()
    terminal.expect("Your reply could not be saved")
    terminal.expect("zebra")
    terminal.process.wait()


async def test_a_typed_index_stays_and_accepting_again_works(disk, monkeypatch):
    monkeypatch.setenv("OPSCONSOLE_QUESTIONS", "0")
    job = short_job(shutil.copytree(TRANSIT, disk.path / "work"), LATEST_TRIP)
    ddl = 'CREATE INDEX ON fleet."Trip" ("user", began)'
    async with console(job) as pilot:
        await reach_the_plans(pilot)
        await pilot.press("enter")
        await answer(pilot, "b enter", "Write an index")
        pilot.app.screen.query_one(SqlField).text = ddl
        await answer(pilot, "enter", "enter accepts")
        disk.protect()
        await answer(pilot, "enter", CAUSES["protect"])
        assert pilot.app.screen.query_one(SqlField).text == ddl
        disk.repair()
        await answer(pilot, "enter", lambda: not pilot.app.screen.running)
    assert "began" in (job.workspace.results / OPTIMIZATION_PLAN).read_text()
