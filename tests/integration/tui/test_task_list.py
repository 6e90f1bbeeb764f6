"""A folder of tasks, and the demo of one, as an operator drives them."""

import pytest

from console.tui.screens.demo.opening import demo_screen
from console.tui.screens.home import HomeScreen
from console.tui.screens.task_list.screen import TaskListScreen
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from tests.support.driving import console, press, text, until
from tests.support.taskfile.task_files import new_user, task_file, write

__all__ = ["new_user"]

GRADER = """
from pathlib import Path
def grade(workspace_path, **rest):
    file = Path(workspace_path, "out.txt")
    text = file.read_text() if file.is_file() else ""
    return {"total": float("42" in text), "no_apology": float("sorry" not in text)}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("apples", "pears"):
        task_file(tmp_path / "tasks" / name, GRADER, name, "Write the total to `out.txt`.")
    return tmp_path / "tasks"


async def test_search_open_edit_and_come_back_to_the_best_score(folder, tmp_path):
    task = folder / "pears/task.md"
    async with console(None, (80, 24), lambda *_: TaskListScreen(folder)) as pilot:
        await until(pilot, lambda: text(pilot).count("automated") == 2)
        await press(pilot, "/ p e a", "1 of 2")
        await press(pilot, "enter", "Trust this file")
        await press(pilot, "t", "Score 0.50")
        write(tmp_path / "opsconsole-pears", {"out.txt": "41"})
        task.write_text(task.read_text().replace("42", "41"))
        await until(pilot, "Score 1.00")
        await press(pilot, "b", "Your best is 1.00")
        await press(pilot, "enter", "Write the total")  # its lock was released
        await press(pilot, "b", "1 at full marks")
        await press(pilot, "d", "What the task asks")
        await press(pilot, "escape", "1 at full marks")
        await press(pilot, "d", "What the task asks")
        await press(pilot, "b", "1 at full marks")


async def test_the_home_screen_takes_a_folder(folder):
    async with console(None, (80, 24), lambda *_: HomeScreen()) as pilot:
        await press(pilot, "end enter", "or of a folder of them")
        await press(pilot, "t a s k s enter", "2 tasks")


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_demo_of_a_task(folder, tmp_path, size):
    task, solved = folder / "pears/task.md", write(tmp_path / "solved", {"out.txt": "42"})
    consent.give(read_task(task))
    async with console(None, size, lambda _, stack: demo_screen(str(task), solved, stack)) as pilot:
        await until(pilot, "Write the total to out.txt.")
        await press(pilot, "enter", "The 2 parts weigh the same")
        await press(pilot, "down down", "Doing nothing scores 0.50")
        await press(pilot, "3", "Points for nothing")
        await until(pilot, "Score 0.50")
        await until(pilot, lambda: pilot.app.screen._rows[1][0].title == "Break total")
        await press(pilot, "2", "Score 1.00")
        await press(pilot, "enter", "total 1.00 → 0.00")
        await until(pilot, "total · 0.00 · line 14")
        await press(pilot, "u", "total 0.00 → 1.00")
    assert (solved / "out.txt").read_text() == "42"
