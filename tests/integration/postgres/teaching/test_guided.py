"""Guided mode by keys, on a real server, without the steps that need pgAdmin."""

import json
import re

from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.recipe import RECIPE
from recipes.postgres.steps.support import learning
from tests.support.driving import answer, console, press, text, until
from tests.support.postgres.guided import (
    LATEST_TRIP,
    REPAIR_COSTS,
    keys,
    reach_the_plans,
    short_job,
    walk,
)
from widgets.sql.field import SqlField
from widgets.steps.output_log import OutputLog

# No row matches, so an index in the sort's order is read to its end, with a fetch for each entry.
NEVER_FOUND = """/* Q1 */
SELECT n, (SELECT id FROM fleet."Trip" WHERE minutes + n < 0 ORDER BY "user" LIMIT 1)
FROM generate_series(1, 15) n;
"""


async def test_a_learners_walk_and_what_a_restart_keeps(transit):
    job, frames = short_job(transit), {}

    async def keep(name):
        await pilot.pause()
        frames[name] = text(pilot)

    async with console(job, size=(80, 24)) as pilot:
        await walk(pilot, keep)

    assert "Seq Scan" not in frames["baselines"]
    for name in ("question", "wrong-node"):
        assert not re.search(r"█|own time|! discarded|Slowest|\d\d%", frames[name])
    assert "100%" not in frames["node-help"]
    assert "█" in frames["right-node"]
    assert "! discarded" not in frames["wrong-reason"]
    assert "! discarded" in frames["columns"]
    assert "unrelated" in frames["diagnosis"]
    assert "✗ ignored" in frames["hint"], "a hint and a diagnosis are shown together"
    assert "Hint 4 of 5" in frames["right-index"]
    assert "CREATE INDEX ON repair" not in frames["skip"]
    assert "Q2 says that no index helps, but" in frames["debrief"]
    assert "node ✗✓   why ✗✓   columns ✗✓   order ✗✓" in frames["debrief-query"]

    async with console(job, size=(160, 45)) as pilot:
        await until(pilot, "The work on Q2 counts, but did not help")
        await press(pilot, ":", "SQL · the private cluster")  # it starts the server
        await press(pilot, keys("\\di") + " enter", "trip_by_minutes")
        assert "began" not in text(pilot), "a trial left its index behind"
        await press(pilot, "escape up enter", "✓ Q1  ✗ Q2")
        for kept in ("✗ ignored", "(bike)", "✓ helps", "Hint 4 of 5"):
            await until(pilot, kept)
        await answer(pilot, "enter", "enter tries it again")


async def test_work_that_does_not_help_gets_no_tick_anywhere(transit, monkeypatch):
    monkeypatch.setenv("OPSCONSOLE_QUESTIONS", "0")
    job = short_job(transit, NEVER_FOUND + REPAIR_COSTS + "/* Q3 */ SELECT sum(1);")
    ddl = f'CREATE INDEX trips_{"of_a_member_" * 4} ON fleet."Trip" ("user") WITH (fillfactor = 90)'

    async def write(ddl, then):
        await answer(pilot, "b enter", "Write an index")
        pilot.app.screen.query_one(SqlField).put(ddl)
        await pilot.pause()
        assert "".join(ddl.split()) in re.sub(r"[\s│▌]", "", text(pilot)), "the DDL is clipped"
        await answer(pilot, "enter", then)

    async with console(job, size=(80, 24)) as pilot:
        await reach_the_plans(pilot)
        await press(pilot, "enter", "Move to the node")
        await write(ddl, lambda: re.search("✗ (slower|no gain) +used", text(pilot)))
        assert "✓" not in text(pilot)
        await answer(pilot, "enter", "Accept it anyway")
        await press(pilot, "down enter", "✗ Q1")
        await until(pilot, "The work on Q1 counts")

        await write("CREATE INDEX ON repair (bike)", "enter accepts")
        await answer(pilot, "escape u", "an index that you tried")
        await press(pilot, "enter", "· Q2")  # the default is to keep looking
        await answer(pilot, "enter enter", "✓ Q2")
        await answer(pilot, "u", "Step 5 of")  # no index helps Q3, so nothing is asked

        # As if the machine had been busy then: Q3 is now far faster, through no index.
        baseline = job.workspace.results / task.BASELINE.plan("Q3")
        plan = json.loads(baseline.read_text())
        baseline.write_text(json.dumps([plan[0] | {"Execution Time": 5000}]))
        await press(pilot, "enter", "Step 6 of")
        await press(pilot, "enter", "Before")
        await answer(pilot, "[", "✗ 5,000 ms →")
        tabs = {id: sign for sign, id in re.findall(r"([✓✗]) (Q\d) [\d.,]+×", text(pilot))}
        assert (tabs["Q2"], tabs["Q3"]) == ("✓", "✗")
        log = pilot.app.screen.query_one(OutputLog)
        await until(pilot, lambda: "no new index" in log.lines[-1].text)
        said = {line.text[:2]: line.tone for line in list(log.lines)[-3:]}
        assert said == {id: "good" if sign == "✓" else "warning" for id, sign in tabs.items()}


async def test_hints_alone_lead_to_the_index_on_the_operators_own_server(transit, dsn):
    async with console(short_job(transit, LATEST_TRIP, dsn=dsn), size=(80, 24)) as pilot:
        await reach_the_plans(pilot, consent=True)
        await press(pilot, "enter", "Try indexes")
        await answer(pilot, "y", "Which node takes")
        await answer(pilot, ":", "This is your own server")
        await press(pilot, "escape", "Which node takes")
        await answer(pilot, "h", "Hint 1 of 5")
        assert "█" not in text(pilot)
        for then in ("Why is", "Which columns", "Hint 4 of 5", "Hint 5 of 5"):
            await answer(pilot, "ctrl+g", then)
        await answer(pilot, "enter", "✓ helps")


async def test_the_files_keep_the_answer_back_and_a_reset_asks_again(transit):
    job = short_job(transit, LATEST_TRIP)
    async with console(job, size=(80, 24)) as pilot:
        await reach_the_plans(pilot)
        await press(pilot, "v", "q1.json")
        await press(pilot, "home enter", "shows Q1's slow node")
        await press(pilot, "down enter", "own time")
        await press(pilot, "escape", "results/")
        await press(pilot, "escape", "Step 4 of")

        await press(pilot, "enter", "Which node takes")
        await answer(pilot, "h", "Hint 1 of 5")
        await answer(pilot, "end enter", "Why is")
        assert "Hint 1 of 5" not in text(pilot)
        await answer(pilot, "p", "Move to the node")
        await answer(pilot, "enter enter", lambda: pilot.app._notifications)
        assert "between the brackets" in next(iter(pilot.app._notifications)).message
        await answer(pilot, "escape d", lambda: not pilot.app.screen.running)
        assert not RECIPE.spoiler(job.workspace, task.BASELINE.plan("Q1"))

        await press(pilot, "x", "Keep everything")
        await press(pilot, "down enter", lambda: learning.questions_on(job.workspace))
    record = learning.record(job.workspace, saved_results.queries(job.workspace)[0])
    assert (record.answers(), record.hints()) == ((), ())
