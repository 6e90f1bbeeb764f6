"""A step that fails is given the true cause, soon."""

import asyncio
import shutil
import signal
from types import SimpleNamespace

import pytest

from recipes.core.engine.autopilot import Autopilot
from recipes.core.engine.engine import Engine
from recipes.core.engine.questions import Line
from recipes.core.engine.recipe import Job
from recipes.core.system.problems import Problem
from recipes.core.system.signals import termination_signals
from recipes.core.workspace.workspace import Workspace, remove_orphaned_state
from recipes.pyspy.recipe import RECIPE


class Server:
    alive = False

    async def start(self):
        self.alive = True

    async def stop(self):
        self.alive = False

    def failure(self):
        return Problem("The server died.")


async def perform(folder, code, operator=None):
    step = SimpleNamespace(id="one", code=SimpleNamespace(perform=code))
    operator = operator or Autopilot(lambda event: None, lambda prompt: False)
    async with Engine(Job(RECIPE, Workspace.at(folder)), operator) as engine:
        return await engine.perform(step)


async def lose_server(run):
    await (await run.services.get("server", Server)).stop()


async def test_a_step_that_waits_on_a_dead_service_is_ended(tmp_path):
    async def step(run):
        await lose_server(run)
        await asyncio.Future()

    assert (await perform(tmp_path, step)).problem.cause == "The server died."


async def test_the_death_takes_the_place_of_the_error_that_it_caused(tmp_path):
    async def step(run):
        await lose_server(run)
        raise Problem("Connection refused.", "Check the port.")

    assert str((await perform(tmp_path, step)).problem) == "The server died."


async def test_only_the_attempt_fails_and_the_step_goes_on(tmp_path):
    async def step(run):
        await lose_server(run)
        with pytest.raises(Problem, match="The server died"):
            await run.attempt(asyncio.Event().wait())
        assert (await run.services.get("server", Server)).alive

    assert (await perform(tmp_path, step)).outcome == "finished"


async def test_a_death_while_the_operator_thinks_ends_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("recipes.core.engine.engine.WATCH_S", 0)

    async def yield_often():
        for _ in range(50):
            await asyncio.sleep(0)

    async def step(run):
        server = await run.services.get("server", Server)
        operator.ask = lambda question: asyncio.gather(server.stop(), yield_often())
        await run.ask(Line("Well?"))
        await yield_often()

    operator = SimpleNamespace(hands_free=False, tell=lambda event: None)
    assert (await perform(tmp_path, step, operator)).outcome == "finished"


async def test_a_workspace_deleted_under_a_step_is_named(tmp_path):
    async def step(run):
        shutil.rmtree(run.workspace.root)
        raise Problem("There is no run.sh.", "Write one.")

    with Workspace.at(tmp_path / "work").lock("pyspy"):
        assert "was deleted or moved" in (await perform(tmp_path / "work", step)).problem.cause


@pytest.mark.parametrize("external_state", [False, True])
def test_the_lock_outlives_the_folder(tmp_path, external_state):
    workspace = Workspace(tmp_path / "work", external_state)
    with workspace.lock("pyspy"):
        shutil.rmtree(workspace.root)
        remove_orphaned_state()
        with pytest.raises(Problem, match=r"held by another opsconsole \(pid"), workspace.lock(""):
            pass
    with workspace.lock("pyspy"):
        assert workspace.root.is_dir()


def test_an_ignored_hang_up_stays_ignored():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert termination_signals() == (signal.SIGTERM,)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        assert signal.SIGHUP in termination_signals()
    finally:
        signal.signal(signal.SIGHUP, before)
