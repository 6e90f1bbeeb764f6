"""The console's own behaviour, on the Postgres recipe."""

import shutil
from contextlib import ExitStack

import psycopg
import pytest

from console.tui.app import ConsoleApp
from console.tui.screens.home import HomeScreen
from console.tui.screens.recipe.screen import RecipeScreen
from recipes.core.engine.events import Output
from recipes.core.engine.questions import Prose
from recipes.core.engine.recipe import Job
from recipes.core.system import paths
from recipes.core.system.problems import BadInput
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.clock import Clock
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.recipe import RECIPE
from tests.support.driving import console, press, text, until
from tests.support.postgres import folders
from tests.support.postgres.transit_workspace import TRANSIT


@pytest.fixture
def job(tmp_path):
    return Job(RECIPE, Workspace.at(shutil.copytree(TRANSIT, tmp_path / "work")))


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    paths.settings_file().parent.mkdir(parents=True)
    return paths.settings_file()


def write(job, *names):
    for name, data in folders.sound().items():
        if name.startswith(names):
            (job.workspace.results / name).parent.mkdir(parents=True, exist_ok=True)
            (job.workspace.results / name).write_bytes(data)


@pytest.mark.parametrize(
    ("size", "keys", "theme"),
    [((80, 24), "", "dark"), ((80, 24), "3", "dark"),
     ((160, 45), "", "dark"), ((160, 45), "3", "light")],
    ids=["80x24", "80x24-checklist", "160x45", "160x45-light"],
)  # fmt: skip
def test_looks(snap_compare, job, settings, monkeypatch, size, keys, theme):
    monkeypatch.setattr(Clock, "tick", lambda *_: 372)
    monkeypatch.setattr(
        "recipes.core.engine.engine.Engine.shell", lambda *_: "cd work\npsql -f stats.sql"
    )
    settings.write_text(f"[display]\ntheme = '{theme}'")
    write(job, task.START_LOG, task.READY_TIME, task.SCHEMA_LOG, "baseline")
    (job.workspace.results / task.TABLE_STATS).write_text("no headings")

    async def settle(pilot):
        for words in ("Step 4 of 10", "psql -f stats.sql", "Score 0.20"):
            await until(pilot, words)
        await pilot.press(*keys)

    with ExitStack() as cleanup:
        app = ConsoleApp(RecipeScreen(job, cleanup), cleanup)
        assert snap_compare(app, terminal_size=size, run_before=settle)


async def test_work_done_in_another_terminal_ticks_and_a_criterion_leads_to_its_step(job):
    async with console(job) as pilot:
        await until(pilot, "✗  1 Start-up logs")
        write(job, task.START_LOG, task.READY_TIME, task.SCHEMA_LOG)
        for words in ("✓  1 Start-up logs", "✓ Load the schema", "Step 3 of 10"):
            await until(pilot, words)
        await pilot.press("3", "end", "up", "enter")
        await until(pilot, "Step 10 of 10")
        await pilot.click("#steps", offset=(5, 1))
        await until(pilot, "Step 1 of 10")


async def test_esc_cancels_in_the_database(job, dsn):
    def sleepers():
        with psycopg.connect(dsn) as connection:
            waiting = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
            return connection.execute(waiting, [connection.info.dbname]).rowcount

    with psycopg.connect(dsn) as connection:
        connection.execute("CREATE TABLE present ()")
    (job.workspace.root / task.QUERY_FILE).write_text("SELECT pg_sleep(600)")
    async with console(Job(RECIPE, job.workspace, {"dsn": dsn})) as pilot:
        await until(pilot, "Score 0.00")
        await pilot.press("down", "down", "enter")
        await until(pilot, sleepers)
        await pilot.press("escape")
        await until(pilot, "Capture baselines: cancelled")
        await until(pilot, lambda: not sleepers())


async def test_a_missing_part_is_offered_at_its_step(job, tmp_path, monkeypatch):
    monkeypatch.setenv("OPSCONSOLE_POSTGRES_BIN", str(tmp_path))
    async with console(job) as pilot:
        await pilot.press("enter")
        await until(pilot, "Postgres server is not installed")
        await pilot.press("n")
        await until(pilot, "opsconsole doctor --fix")
        assert "✗ Start Postgres" in text(pilot)


async def test_output_stays_text_and_a_flood_keeps_its_end(job):
    async with console(job) as pilot:
        engine_thread = pilot.app.screen.engine_thread
        for number in range(30_000):
            engine_thread.tell(Output(f"line {number}"))
        engine_thread.tell(Output("[bold]\x1b[2J" + "long " * 30 + "tail[/]"))
        await until(pilot, "tail[/]")
        assert "line 29999" in text(pilot)
        assert "[bold]long" in text(pilot)


async def test_a_text_being_written_survives_the_console(job):
    question = Prose("notes", "Say something.", "", "")
    for typed, wanted in (("half", "half"), ("way", "halfway")):
        async with console(job) as pilot:
            engine_thread = pilot.app.screen.engine_thread
            engine_thread._submit(engine_thread.ask(question))
            await until(pilot, "characters")
            await pilot.press(*typed)
            await until(pilot, wanted)


async def test_a_reset_asks_first_spares_other_files_and_can_be_undone(job):
    write(job, task.TABLE_STATS)
    Artifacts(job.workspace).save({task.START_LOG: "made here"}, "start", "operator")
    made = job.workspace.results / task.START_LOG
    async with console(job) as pilot:
        await press(pilot, "x", "Keep everything")
        await press(pilot, "enter", lambda: "Keep everything" not in text(pilot))
        assert made.exists()
        await press(pilot, "x", "Keep everything")
        await pilot.press("down", "enter")
        await until(pilot, lambda: not made.exists())
        assert (job.workspace.results / task.TABLE_STATS).exists()
        await press(pilot, "v", "Copy path")
        await press(pilot, "home r", "As it was until")
        await press(pilot, "enter", made.exists)
        await until(pilot, "made here")


async def test_keys_are_rebound_in_the_settings_and_the_help_follows(job, settings):
    settings.write_text('[keys]\nconsole.copy = "y"')
    async with console(job) as pilot:
        await until(pilot, "y copies it")
        await pilot.press("y")
        await until(pilot, lambda: "initdb" in pilot.app.clipboard)
        await pilot.press("question_mark", *"shell")
        await until(pilot, lambda: "console.files" not in text(pilot))
        assert any("y " in line and "console.copy" in line for line in text(pilot).splitlines())


@pytest.mark.parametrize("written", ["[keys", "[keys]\nconsole.copy = 3", "display.theme = 'x'"])
def test_bad_settings_name_their_file(settings, written):
    settings.write_text(written)
    with pytest.raises(BadInput, match=r"settings\.toml"):
        ConsoleApp(HomeScreen())


@pytest.mark.parametrize(
    ("line", "doubt"),
    [('console.copy = "v"', "console.files has lost"), ('console.copi = "y"', "console.copy?")],
)
async def test_a_rebinding_that_went_wrong_is_told(job, settings, line, doubt):
    settings.write_text(f"[keys]\n{line}")
    async with console(job) as pilot:
        await until(pilot, lambda: any(doubt in n.message for n in pilot.app._notifications))


async def test_the_home_screen_starts_a_recipe_and_then_offers_to_resume_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("recipes.core.engine.recipe.TASK_WORKSPACE", tmp_path / "absent")
    for keys in (["enter"], ["end", "enter"]):
        async with console(None, (80, 24), lambda *_: HomeScreen()) as pilot:
            assert ("Resume" in text(pilot)) == (len(keys) > 1)
            await pilot.press(*keys)
            await until(pilot, "Step 1 of 10")
    assert (tmp_path / "opsconsole-postgres" / task.SCHEMA_FILE).exists()
