import asyncio
import json
from contextlib import ExitStack

import psutil

from console.tui.app import ConsoleApp
from console.tui.screens.home import HomeScreen
from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.practice.topics import PRACTICE
from recipes.review.practice.progress import Progress
from tests.support.driving import press, text, until


async def test_wrong_answers_get_their_reasons_and_causes(tmp_path):
    with ExitStack() as cleanup:
        async with PRACTICE.environment(cleanup).open(PRACTICE.topic("io-wait"), 3) as checker:
            code, output = checker.exercise.code, checker.trial.original.output
            still_waits = await checker.check(f"# a comment\n{code}")
            assert (still_waits.reason, still_waits.cause) == ("too_slow", "waiting")
            assert "directory.rating(name)" in still_waits.details[0]

            printed = await checker.check(f"print({json.dumps(output)}, end='')")
            assert printed.reason == "hard_coded"
            for broken, said in [("x = 1\ny = (", "Line 2: Syntax"), ("\n\n1 / 0", "Line 3: Zero")]:
                failed = await checker.check(broken)
                assert (failed.reason, failed.judged) == ("error", False)
                assert failed.details[0].startswith(said)

            pid = tmp_path / "pid"
            endless = f"import os\nos.symlink(str(os.getpid()), {str(pid)!r})\nwhile True: pass"
            checking = asyncio.create_task(checker.check(endless))
            while not (pid.is_symlink() or checking.done()):
                await asyncio.sleep(0.02)
            checking.cancel()
            await asyncio.wait([checking])
            assert not psutil.pid_exists(int(pid.readlink().name))


async def test_an_exercise_works_where_py_spy_may_not_attach(tmp_path, monkeypatch):
    refusing = tmp_path / "py-spy"
    refusing.write_text("#!/bin/sh\necho 'Permission Denied' >&2\nexit 1\n")
    refusing.chmod(0o755)
    monkeypatch.setattr(type(PY_SPY), "require", lambda self: refusing)
    with ExitStack() as cleanup:
        async with PRACTICE.environment(cleanup).open(PRACTICE.topic("io-wait"), 0) as checker:
            assert "there is no profile" in checker.exercise.evidence_text
            assert (await checker.check(checker.exercise.solution)).passed


async def test_a_learner_goes_from_the_home_screen_to_a_solved_program(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with ExitStack() as cleanup:
        async with ConsoleApp(HomeScreen(), cleanup).run_test(size=(80, 24)) as pilot:
            await until(pilot, "Practice: Python")
            rows = pilot.app.screen.query_one("OptionList")
            while "Practice: Python" not in str(rows.highlighted_option.prompt):
                await pilot.press("down")
            await press(pilot, "enter", "audit_total")
            screen = pilot.app.screen
            editor = screen.query_one("#answer")
            assert "A search in a list" not in text(pilot)
            await press(pilot, "ctrl+t", "Flame graph")
            await press(pilot, "escape", "Your fix")
            await press(pilot, "escape", lambda: screen.query_one("#evidence").has_focus_within)
            await press(pilot, "tab tab tab", lambda: editor.has_focus)
            await press(pilot, "ctrl+g", "Hint 1 of 3: audit_total has")

            editor.load_text("if x:")
            await press(pilot, "end enter y enter shift+tab z", lambda: editor.text.endswith("z"))
            assert editor.text == "if x:\n    y\nz"
            await press(pilot, "ctrl+s", "Line 1: NameError")
            await until(pilot, "checks it")
            editor.load_text(screen.session.exercise.solution)
            await press(pilot, "ctrl+s", "Solved:")
            await press(pilot, "ctrl+o", "= set(ids_to_audit")
    (record,) = Progress("pyspy").records
    assert (record.attempts, record.hints, record.solved) == (1, 1, True)
