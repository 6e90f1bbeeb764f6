"""The whole Postgres investigation through the console, by keys alone."""

import json
import shutil

import psutil

from recipes.core.engine.recipe import Job
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.recipe import RECIPE
from recipes.postgres.steps.support import screenshots
from tests.support import quick
from tests.support.driving import answer, console, press, text, until
from tests.support.full_marks import assert_full_marks
from tests.support.postgres.transit_workspace import TRANSIT


async def test_from_an_empty_results_folder_to_full_marks(tmp_path, monkeypatch):
    monkeypatch.setattr(screenshots, "WINDOW_S", quick.WINDOW_S)
    job = Job(RECIPE, Workspace.at(shutil.copytree(TRANSIT, tmp_path / "bike share")))
    results = job.workspace.results
    earlier = set(psutil.Process().children())
    async with console(job, size=(80, 24)) as pilot:
        await until(pilot, "Score 0.00")
        for number in (2, 3, 4, 5):
            await press(pilot, "enter", f"Step {number} of 10")
        await press(pilot, "enter", "Must show")
        await answer(pilot, "a", "Step 6 of 10")

        await press(pilot, "enter", "Which node takes")
        await answer(pilot, "p", "Move to the node")
        await answer(pilot, "enter", "That node has only")
        await answer(pilot, "up b enter", 'CREATE INDEX ON fleet."Trip" ()')
        await answer(pilot, "b i k e enter", "✗ ignored")
        await answer(pilot, "backspace " * 4 + " ".join("from_dock") + " enter", "enter accepts")
        await answer(pilot, "enter", "✓ Q1")
        for query in ("Q2", "Q3", "Q4", "Q5"):
            for level in (1, 2, 3, 4, 5):
                await answer(pilot, "ctrl+g", f"Hint {level} of 5")
            await answer(pilot, "enter", "enter accepts")
            await answer(pilot, "enter", "Step 7 of 10" if query == "Q5" else f"✓ {query}")

        await press(pilot, "enter", "Step 8 of 10")
        await press(pilot, "enter", "× faster")
        await answer(pilot, "enter", "Step 9 of 10")
        await press(pilot, "enter", "Must show")
        await answer(pilot, "a", "Step 10 of 10")
        await press(pilot, "enter", "What do the dashboards show")
        await answer(pilot, "C a l m e r ctrl+s", "Score 0.60")
        assert_full_marks("postgres", job.workspace.root)

        # A "before" screenshot can't be retaken with the indexes in place.
        old = (results / task.INDEXES_BEFORE).read_bytes()
        await press(pilot, "1 home down down down down enter", "Must show")
        await answer(pilot, "enter", "Drop them now")
        await press(pilot, "y", "Must show")
        await answer(pilot, "d", lambda: not pilot.app.screen.running)
        assert (results / task.INDEXES_BEFORE).read_bytes() != old
        await press(pilot, "1", "↻ Write the report")
        assert "● postgres" in text(pilot)
        started = set(psutil.Process().children()) - earlier

    assert started
    assert [each for each in started if each.is_running()] == []
    assert "Calmer" in (results / task.REPORT).read_text()
    first = json.loads((results / task.OPTIMIZATION_PLAN).read_text())["queries"][0]
    assert (first["bottleneck_node_type"], first["bottleneck_table"]) == ("Seq Scan", "Trip")
    entries = Journal(job.workspace).entries()
    chosen = [e.by for e in entries if e.action == "decided" and "CREATE INDEX" in e.detail]
    assert chosen == ["operator", "hint", "hint", "hint", "hint"]
    commands = [each.command.partition(" INDEX")[0] for each in entries if each.step == "before"]
    assert commands.count("DROP") == commands.count("CREATE") >= 5
