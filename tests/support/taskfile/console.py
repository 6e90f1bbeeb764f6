"""The console on a task file."""

from contextlib import asynccontextmanager

import pytest
from textual.events import Paste

from console import catalog
from console.tui.screens.opening import screen_for
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from tests.support.driving import console, until


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    """One that reads no start-up file and writes no history."""
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("PS1", "ready$ ")
    monkeypatch.setenv("HISTFILE", "/dev/null")
    monkeypatch.delenv("ENV", raising=False)


def opened(file, folder, size=(160, 45)):
    return console(Job(catalog.find(str(file)), Workspace.at(folder)), size, screen_for)


@asynccontextmanager
async def solving(file, folder, size=(160, 45)):
    """With the grader allowed, once it has given a score."""
    consent.give(read_task(file))
    async with opened(file, folder, size) as pilot:
        await until(pilot, "Score 0.")
        yield pilot


async def run(pilot, line, then):
    """Paste a line into the terminal, and press enter."""
    pilot.app.post_message(Paste(line))
    await pilot.press("enter")
    await until(pilot, then)
