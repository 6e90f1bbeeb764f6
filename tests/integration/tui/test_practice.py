from contextlib import ExitStack

from console.tui.app import ConsoleApp
from console.tui.screens.home import HomeScreen
from recipes.review.practice.progress import Progress
from tests.support.driving import press, text, until


async def test_a_learner_goes_from_the_home_screen_to_the_second_exercise(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with ExitStack() as cleanup:
        async with ConsoleApp(HomeScreen(), cleanup).run_test(size=(80, 24)) as pilot:
            await until(pilot, "Practice: Postgres")
            rows = pilot.app.screen.query_one("OptionList")
            while "Practice: Postgres" not in str(rows.highlighted_option.prompt):
                await pilot.press("down")
            await press(pilot, "enter", "Seq Scan")
            screen = pilot.app.screen
            case, editor = screen.session.checker.case, screen.query_one("#answer")
            await until(pilot, "row by row")  # the selected step, in words
            assert case.topic.title not in text(pilot)

            async def check(answer, then):
                await until(pilot, "checks it")
                editor.load_text(answer)
                await press(pilot, "ctrl+s", then)

            await check("CREATE INDEX ON [bold]", "can't be read as SQL")
            await check("SELECT pg_sleep(25)", "Checking")
            await press(pilot, "escape", "checks it")
            await check(case.mistake.answer, "the target is at most")
            await press(pilot, "f2", "Plan with your fix")
            await press(pilot, "f5", "Plan without your fix")
            await press(pilot, "f3", "primary key (id)")
            await press(pilot, "ctrl+g", "Hint 1 of 3")
            await press(pilot, "ctrl+o", "Show the solution?")
            await press(pilot, "enter", lambda: pilot.app.screen is screen)
            assert case.solution not in text(pilot)

            await press(pilot, "ctrl+r", "SQL prompt")
            pilot.app.screen.query_one("PromptField").put(case.solution)
            await press(pilot, "enter", "1 change")
            await press(pilot, "escape", "Your fix")

            await check(case.solution, "Solved:")
            await until(pilot, "1 of 14 topics solved")
            assert case.topic.title in text(pilot)
            await press(pilot, "ctrl+n", "JOIN")
            assert editor.text == "" and "Solved" not in text(pilot)
    (record,) = Progress("postgres").records
    assert (record.attempts, record.hints, record.solved) == (2, 1, True)
    assert not record.solution_seen
