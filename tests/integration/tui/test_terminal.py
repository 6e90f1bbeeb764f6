import asyncio
import os
import shlex
import sys
import time

import psutil
import pytest

from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from tests.support.driving import press, text, until
from tests.support.running import Command
from tests.support.taskfile.console import plain_shell, run, solving
from tests.support.taskfile.task_files import new_user, task_file
from tests.support.terminal import Terminal

__all__ = ["new_user", "plain_shell"]

RAW_KEYS = """
import os, tty
tty.setraw(0)
os.write(1, b"\\x1b[?1049h\\x1b[>4;2mlistening")
keys = b""
while not keys.endswith(b"."):
    keys += os.read(0, 99)
open("keys", "wb").write(keys)
os.write(1, b"\\x1b[>4;0m\\x1b[?1049l")
"""


@pytest.fixture
def task(tmp_path):
    code = "def grade(workspace_path): return {'done': 0.0}"
    return task_file(tmp_path, code, prompt="Write `out/new.txt`."), tmp_path / "work"


async def test_a_program_gets_the_keys_and_the_size_and_stops_with_the_console(task):
    async with solving(*task, (80, 24)) as pilot:
        await press(pilot, "enter", "ready$")
        await run(pilot, "stty size", "17 76")
        await pilot.resize_terminal(100, 30)
        await until(pilot, lambda: pilot.app.focused.size.width == 96)
        await pilot.pause()
        await run(pilot, "stty size", "23 96")
        await run(pilot, "yes", "Terminal · yes")
        await press(pilot, "ctrl+c", lambda: "Terminal · yes" not in text(pilot))
        await run(pilot, "seq 7001 7100", "7100")
        await press(pilot, "shift+pageup", "7070")
        await run(pilot, "nohup sleep 900 >/dev/null 2>&1 & echo $! > pid; cat", "Terminal · cat")
        background = psutil.Process(int((task[1] / "pid").read_text()))
        await press(pilot, "ctrl+right_square_bracket q", "cat is still running")
    assert not background.is_running() or background.status() == psutil.STATUS_ZOMBIE


async def test_a_shell_that_has_ended_is_started_again_and_edits_a_new_file(task, monkeypatch):
    monkeypatch.setenv("VISUAL", "touch")
    async with solving(*task) as pilot:
        await press(pilot, "2", "ready$")
        await run(pilot, "exit", "The shell has ended")
        await press(pilot, "enter", lambda: text(pilot).count("ready$") == 2)
        await press(pilot, "escape 1 e", "✓ out/new.txt")


def test_escape_reaches_a_program_however_soon_the_next_key_follows(task):
    consent.give(read_task(task[0]))
    (script := task[0].with_name("keys.py")).write_text(RAW_KEYS)
    command = Command()
    terminal = Terminal(command, "open", task[0], "-w", task[1])
    try:
        terminal.expect("Score 0.00")
        terminal.type("\r")
        terminal.expect("ready$")
        terminal.type(f"{shlex.join([sys.executable, str(script)])}\r")
        terminal.expect("listening")
        terminal.type(typed := "a\x1b:wq\x1bb\x1b0好\x1b[A\x1bdd.")
        terminal.expect("ready$")
        assert (task[1] / "keys").read_bytes() == typed.encode()
    finally:
        os.close(terminal.keyboard)  # as closing its window does
        terminal.process.wait(60)
    deadline = time.monotonic() + 60
    while living := command.living():
        assert time.monotonic() < deadline, living
        time.sleep(0.1)


async def test_quitting_from_another_screen_asks_about_the_running_program(task):
    async with solving(*task) as pilot:
        await press(pilot, "2", "ready$")
        await run(pilot, "cat", "Terminal · cat")
        await press(pilot, "ctrl+right_square_bracket g", "The task's grader")
        await press(pilot, "q", "cat is still running")
        await press(pilot, "enter", "The task's grader")
        await press(pilot, "q", "cat is still running")
        await pilot.press("down", "enter")
        await until(pilot, lambda: pilot.app.return_code == 0)


async def test_escape_typed_ahead_of_a_slow_shell_stays_in_the_terminal(task, monkeypatch):
    os.mkfifo(gate := task[0].with_name("gate"))
    (start_up := task[0].with_name("start-up")).write_text(f"read line < {shlex.quote(str(gate))}")
    monkeypatch.setenv("ENV", str(start_up))
    async with solving(*task) as pilot:
        await press(pilot, "2", "starting the shell")
        await pilot.press(*"cat>typed", "enter", "i", "escape", "q", "enter")
        assert "leaves the terminal" in text(pilot)
        await asyncio.to_thread(gate.write_text, "\n")
        typed = task[1] / "typed"
        await until(pilot, lambda: typed.exists() and typed.read_text() == "i\x1bq\n")
