import asyncio
from dataclasses import dataclass, field

import pytest

from recipes.core.engine.autopilot import Autopilot
from recipes.core.engine.events import Output
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.profiles.reader import read_profile
from recipes.pyspy.recipe import RECIPE

WORK = """
import os, sys, time

def spin(seconds):
    end = time.time() + seconds
    while time.time() < end:
        for _ in range(1000):
            pass
"""


@dataclass
class ProgramRunner:
    """A workspace for a program of the test's own, run hands-free in this process."""

    workspace: Workspace
    lines: list = field(default_factory=list)
    asked: list = field(default_factory=list)
    agrees: bool = True

    def write(self, program, script="python3 victim.py"):
        (self.workspace.root / "victim.py").write_text(WORK + program)
        (self.workspace.root / "run.sh").write_text(script)

    def run(self, until="record", **options):
        """Returns the problem that ended the run, if any."""
        job = Job(RECIPE, self.workspace, {"record_for": 2} | options)
        with self.workspace.lock("pyspy"):
            job.lay_out()
            ended = asyncio.run(
                Autopilot(self._on_event, self._consent).run(job, RECIPE.step(until))
            )
        assert not ended or ended.problem, "the run was cancelled"
        return ended and ended.problem

    @property
    def output(self):
        return "\n".join(self.lines)

    @property
    def profile(self):
        return read_profile(self.workspace.results / "profile.json")

    def _on_event(self, event):
        if isinstance(event, Output):
            self.lines.append(event.text)

    def _consent(self, prompt):
        self.asked.append(prompt)
        return self.agrees


@pytest.fixture
def runner(tmp_path):
    (root := tmp_path / "my [bold] job (2)").mkdir()
    return ProgramRunner(Workspace.at(root))
