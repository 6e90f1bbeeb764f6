"""Whatever happens in mid-step, the next start finishes the work, and nothing is left running."""

import os
import shutil
import signal
import threading

import pytest

from console import catalog
from recipes.postgres.deliverables import SCHEMA_FILE, SCHEMA_LOG
from tests.conftest import BUILT_IN, ROOT
from tests.support import quick
from tests.support.full_marks import assert_full_marks
from tests.support.postgres.transit_workspace import TRANSIT
from tests.support.running import Command
from tests.support.terminal import Terminal


class Investigation:
    def __init__(self, recipe, root):
        self.recipe, self.root = recipe, root
        self.command = Command(*quick.PROGRAM)
        if recipe == "postgres":
            shutil.copytree(TRANSIT, root, dirs_exist_ok=True)

    def run(self, *more, fault=""):
        arguments = ("run", self.recipe, "-w", self.root, "--yes", *more)
        return self.command.run(*arguments, cwd=ROOT, env=self.command.env | {"FAULT": fault})

    def kill(self, step, sent):
        done = self.run(fault=f"{step}:{sent}")
        assert done.returncode == {"SIGINT": 130, "SIGKILL": -9}[sent], (step, done.stderr)
        if sent == "SIGINT":
            assert self.command.living() == []

    def finish(self):
        done = self.run()
        assert done.returncode == 0, done.stderr + done.stdout
        assert self.command.living() == []
        assert_full_marks(self.recipe, self.root)
        assert self.command.json("verify", self.recipe, "-w", self.root)["findings"] == []


@pytest.mark.matrix
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("recipe", BUILT_IN)
def test_killed_at_every_step(tmp_path, recipe, sent):
    """Each run has to recover from the fault before it in order to reach the next step."""
    investigation = Investigation(recipe, tmp_path / "work space")
    for step in catalog.find(recipe).steps:
        if not step.optional:  # a hands-free run never reaches it
            investigation.kill(step.id, sent)
    investigation.finish()


@pytest.mark.parametrize(
    ("recipe", "faults"),
    [
        ("postgres", "schema:SIGKILL baseline:SIGINT before:SIGKILL indexes:SIGKILL"),
        ("pyspy", "start:SIGKILL record:SIGINT record:SIGKILL"),
    ],
    ids=["postgres", "pyspy"],
)
def test_killed_again_and_again(tmp_path, recipe, faults):
    investigation = Investigation(recipe, tmp_path / "work space")
    for fault in faults.split():
        investigation.kill(*fault.split(":"))
    investigation.finish()


@pytest.mark.parametrize(
    ("step", "victim", "cause"),
    [
        ("baseline", "Postgres", "Postgres stopped in mid-step: it was killed by signal 9"),
        pytest.param("before", "Postgres", "Postgres", marks=pytest.mark.matrix),
        pytest.param("before", "pgAdmin", "pgAdmin", marks=pytest.mark.matrix),
        pytest.param("before", "Chromium", "browser", marks=pytest.mark.matrix),
        pytest.param("before", "Xvfb", "display", marks=pytest.mark.matrix),
    ],
)
def test_a_service_that_dies_fails_the_step_and_a_retry_succeeds(tmp_path, step, victim, cause):
    investigation = Investigation("postgres", tmp_path / "work space")
    failed = investigation.run("--until", step, fault=f"{step}:SIGKILL:{victim}").stderr
    assert cause in failed.partition(" failed. ")[2], failed
    assert "Unexpected" not in failed
    assert " failed. " not in investigation.run("--until", step).stderr
    assert investigation.command.living() == []


def test_a_full_disk_fails_the_step_and_a_retry_succeeds(disk):
    investigation = Investigation("postgres", disk.path)
    investigation.run("--until", "schema")
    filler = disk.path / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(disk.path).free - 12_000))
    failed = investigation.run("--until", "baseline").stderr
    assert "No space left on device" in failed
    assert "Free some space" in failed
    filler.unlink()
    investigation.run("--until", "baseline")
    scores = investigation.command.json("check", "postgres", "-w", disk.path)["scores"]
    assert scores["baseline_plans"] == scores["baseline_times"] == 1
    assert investigation.command.living() == []


@pytest.mark.parametrize("way", ["q", "ctrl+c", "SIGTERM", "closing the terminal"])
def test_however_the_console_ends_its_processes_end(tmp_path, way):
    shutil.copytree(TRANSIT, tmp_path, dirs_exist_ok=True)
    (tmp_path / SCHEMA_FILE).write_text("\\echo sleeping\nSELECT pg_sleep(600);")
    command = Command()
    terminal = Terminal(command, "open", "postgres", "-w", tmp_path)
    terminal.expect("runs this step")
    terminal.type("\r")
    terminal.expect("Step 2 of 10")
    terminal.type("\r")
    terminal.expect("sleeping")
    command.note_descendants(terminal.process)
    assert any("psql" in each for each in command.living())
    if way == "q":
        held = command.run("run", "postgres", "-w", tmp_path)
        assert f"held by another opsconsole (pid {terminal.process.pid}" in held.stderr
        assert command.json("check", "postgres", "-w", tmp_path)["scores"]["compose_artifacts"]
        terminal.type("q")
    elif way == "ctrl+c":
        terminal.type("\x03")
    elif way == "SIGTERM":
        terminal.process.send_signal(signal.SIGTERM)
    else:
        os.close(terminal.keyboard)
    ending = threading.Thread(target=terminal.process.wait)
    ending.start()
    while ending.is_alive() and way != "closing the terminal":
        terminal.drain()
    ending.join()
    assert command.living() == []


def test_two_workspaces_run_side_by_side(tmp_path):
    both = [Investigation("postgres", tmp_path / name) for name in ("one", "two")]
    runs = [threading.Thread(target=each.run, args=["--until", "schema"]) for each in both]
    for each in runs:
        each.start()
    for each in runs:
        each.join()
    for each in both:
        assert "CREATE INDEX" in (each.root / "results" / SCHEMA_LOG).read_text()
        assert each.command.living() == []
