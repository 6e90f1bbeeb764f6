"""A learner's walk through "Find bottlenecks" on the transit schema, by keys."""

from dataclasses import replace
from unittest import mock

from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.recipe import RECIPE
from recipes.postgres.server import schema
from tests.support.driving import answer, press, until
from widgets.plan.prediction import PredictionBox

STEPS = ("start", "schema", "baseline", "bottlenecks", "indexes", "recapture")
LATEST_TRIP = """/* Q1: each member's latest trip */
SELECT u, last.began FROM generate_series(100, 120) u, LATERAL (
    SELECT began FROM fleet."Trip" WHERE "user" = u ORDER BY began DESC LIMIT 1
) last;
"""
REPAIR_COSTS = """/* Q2: what each bike's repairs cost */
SELECT b, (SELECT sum(cost) FROM repair r WHERE r.bike = b) FROM generate_series(1, 20) b;
"""


def short_job(root, queries=LATEST_TRIP + REPAIR_COSTS, **options):
    """The recipe without the steps that need pgAdmin."""
    (root / task.QUERY_FILE).write_text(queries)
    recipe = replace(RECIPE, steps=tuple(RECIPE.step(id) for id in STEPS))
    return Job(recipe, Workspace.at(root), options)


def keys(typed):
    return " ".join("space" if each == " " else each for each in typed)


async def reach_the_plans(pilot, consent=False):
    await until(pilot, "Score 0.00")
    with mock.patch.object(schema, "start_pgadmin_early"):
        await press(pilot, "enter", "Step 2 of")
        await press(pilot, "enter", "Load it" if consent else "Step 3 of")
        if consent:
            await answer(pilot, "y", "Step 3 of")
    await press(pilot, "enter", "Step 4 of")


async def choose(pilot, words, then):
    """Move down to the option that has these words, and answer with it."""
    options = pilot.app.screen.query_one(PredictionBox).prediction.options
    row = next(n for n, option in enumerate(options) if words in option.label)
    await answer(pilot, f"home {'down ' * row} enter", then)


async def walk(pilot, frame):
    """Calls `await frame(name)` at each moment that is worth a look."""
    await reach_the_plans(pilot)
    await until(pilot, "Q2: ")
    await frame("baselines")
    await press(pilot, "enter", "Which node takes")
    await frame("question")
    await answer(pilot, "enter", "✗ No.")
    await frame("wrong-node")
    await answer(pilot, "end e", "Reads all of Trip")
    await frame("node-help")
    await press(pilot, "escape", "Which node takes")
    await answer(pilot, "enter", "Why is Seq Scan on Trip slow?")
    await frame("right-node")
    await choose(pilot, "out of memory", "used no disk")
    await frame("wrong-reason")
    await choose(pilot, "throws away", "Which columns of Trip")
    await frame("columns")
    await answer(pilot, "down space enter", "Not all")
    await answer(pilot, "down down down space enter", "In what order?")
    await choose(pilot, "(began", "scattered")
    await frame("wrong-order")
    await choose(pilot, "began)", 'CREATE INDEX ON fleet."Trip" ()')
    await frame("write")
    await answer(pilot, f"{keys('bike')} enter", "✗ ignored")
    await frame("diagnosis")
    await answer(pilot, "ctrl+g", "Hint 4 of 5")
    await frame("hint")
    await answer(pilot, "backspace " * 4 + keys('"user", beg') + " tab enter", "enter accepts")
    await frame("right-index")
    await answer(pilot, "escape a up", "Open its plan")
    await frame("attempts")
    await answer(pilot, "enter", "Q1 baseline")
    await frame("attempt-plan")
    await press(pilot, "escape", "Open its plan")
    await answer(pilot, "escape enter enter", "✓ Q1")

    await answer(pilot, ":", "the private cluster")
    await press(pilot, keys("\\d repair") + " enter", "repair_pkey")
    await frame("sql-describe")
    await press(pilot, keys("explain analyze :q1") + " enter", "own time")
    await frame("sql-plan")
    await press(pilot, "escape", "Which node takes")
    await answer(pilot, "u", "An index would help Q2")
    await frame("skip")
    await press(pilot, "down enter", "did not help")
    await until(pilot, "Step 5 of")
    await frame("warning")
    await press(pilot, "D", "a reviewer would not")
    await frame("debrief")
    await press(pilot, "down " * 8, "1 hint")
    await frame("debrief-query")
    await press(pilot, "end", "CONCURRENTLY")
    await frame("debrief-end")
