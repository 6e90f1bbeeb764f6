"""However `practice` ends, the progress is whole, and no server or data is left."""

import contextlib
import os
import signal

import psutil
import pytest

from recipes.postgres.server.cluster import ROOT_CLUSTERS
from tests.support.running import Command, wait_for
from tests.support.terminal import Terminal

pytestmark = pytest.mark.matrix

# What is running at each moment.
MOMENTS = {"initdb": "initdb", "loading": "postgres: pguser pgbench"}


class Learner:
    def __init__(self, folder):
        (temporary := folder / "tmp").mkdir()
        self.temporary = temporary
        self.command = Command(TMPDIR=str(temporary), XDG_STATE_HOME=str(folder / "state"))
        self.progress = folder / "state/opsconsole/practice/postgres.json"
        self._clusters = set()

    def wait_until_running(self, process, program):
        def is_running():
            assert process.poll() is None, f"it ended before {program} ran"
            self.command.note_descendants(process)
            return any(program in each for each in self.command.living())

        wait_for(is_running, self.command.living)
        links = ROOT_CLUSTERS.glob("*.home")
        ours = [link for link in links if link.resolve().is_relative_to(self.temporary)]
        self._clusters |= {*ours, *(link.with_suffix("") for link in ours)}

    def left(self):
        data = [*self.temporary.iterdir(), *filter(os.path.lexists, self._clusters)]
        return self.command.living() + data

    def assert_nothing_is_left(self, sent):
        if sent == signal.SIGKILL:  # only a watchdog can clean up
            wait_for(lambda: not self.left(), self.left, 60)
        assert self.left() == []


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_killed_while_it_makes_an_exercise(tmp_path, sent, moment):
    learner = Learner(tmp_path)
    process = learner.command.start("practice", "postgres", "--seed", 1)
    learner.wait_until_running(process, MOMENTS[moment])
    process.send_signal(sent)
    _, errors = process.communicate()
    assert process.returncode in (128 + sent, -signal.SIGKILL) and not errors.strip(), errors
    learner.assert_nothing_is_left(sent)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_killed_on_the_screen_after_a_hint(tmp_path, sent):
    learner = Learner(tmp_path)
    terminal = Terminal(learner.command, "practice", "postgres", "--seed", 1, size=(160, 45))
    terminal.expect("checks it")
    learner.wait_until_running(terminal.process, "postgres -D")
    terminal.type("\x07")
    terminal.expect("Hint 1 of")
    terminal.process.send_signal(sent)
    wait_for(lambda: terminal.drain() or terminal.process.poll() is not None, learner.left)
    learner.assert_nothing_is_left(sent)
    assert '"hints": 1' in learner.progress.read_text()


def test_a_server_that_is_killed_is_named_and_costs_no_attempt(tmp_path):
    learner = Learner(tmp_path)
    (fix := tmp_path / "fix.sql").write_text("ANALYZE")
    process = learner.command.start("practice", "postgres", "--seed", 1, "--answer", fix)
    learner.wait_until_running(process, MOMENTS["loading"])
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() == "postgres":
                child.kill()
    _, errors = process.communicate()
    assert "Postgres stopped" in errors, errors
    assert not learner.progress.exists()
    assert learner.left() == []
