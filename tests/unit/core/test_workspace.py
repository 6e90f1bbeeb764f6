"""Artifacts, their versions, the journal, and how far each step has come."""

import json

import pytest

from recipes.core.engine.recipe import Job, Recipe, Step
from recipes.core.engine.step_status import step_statuses
from recipes.core.system.files import load_state
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.journal import Entry, Journal
from recipes.core.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace.at(tmp_path)


@pytest.fixture
def artifacts(workspace):
    return Artifacts(workspace)


def states(workspace):
    steps = (
        Step("measure", "Measure", "", "", lambda _: ["times.csv"]),
        Step("report", "Report", "", "", lambda _: ["report.md"], after=("measure",)),
    )
    found = step_statuses(Job(Recipe("two", "", "", 0, steps, grade=None), workspace))
    return ["done" if each.done else "stale" if each.stale_after else "open" for each in found]


def test_a_redone_step_keeps_its_earlier_files_and_they_come_back_together(workspace, artifacts):
    artifacts.save({"a": "old a", "plans/b": "old b"}, "measure", "operator")
    artifacts.save({"a": "new a", "plans/b": "new b"}, "measure", "operator")
    artifacts.restore(artifacts.versions("a")[0])
    assert (workspace.results / "plans/b").read_text() == "old b"
    artifacts.restore(artifacts.versions("a")[0])
    assert (workspace.results / "a").read_text() == "new a"


def test_a_file_written_outside_is_kept_before_it_is_replaced(workspace, artifacts):
    workspace.results.mkdir()
    (workspace.results / "a").write_text("mine")
    artifacts.save({"a": "the console's"}, "measure", "autopilot")
    artifacts.restore(artifacts.versions("a")[0])
    assert (workspace.results / "a").read_text() == "mine"


def test_redoing_a_step_makes_the_later_one_stale_until_it_is_redone_too(workspace, artifacts):
    assert states(workspace) == ["open", "open"]
    artifacts.save({"times.csv": "1"}, "measure", "operator")
    artifacts.save({"report.md": "one"}, "report", "operator")
    assert states(workspace) == ["done", "done"]
    artifacts.save({"times.csv": "2"}, "measure", "operator")
    assert states(workspace) == ["done", "stale"]
    artifacts.restore(artifacts.versions("times.csv")[0])
    assert states(workspace) == ["done", "done"]
    artifacts.save({"times.csv": "3"}, "measure", "operator")
    assert states(workspace) == ["done", "stale"]
    artifacts.save({"report.md": "two"}, "report", "operator")
    assert states(workspace) == ["done", "done"]


def test_a_line_torn_by_a_crash_costs_only_itself(workspace):
    journal = Journal(workspace)
    journal.append(Entry("one", "started", "operator"))
    with journal.path.open("a") as file:
        file.write('{"version": 1, "step": "tw')
    journal.append(Entry("three", "started", "operator"))
    assert [each.step for each in journal.entries()] == ["one", "three"]


def test_what_a_later_release_wrote_is_refused_and_left_alone(workspace):
    workspace.state_dir.mkdir()
    for name in ("journal.jsonl", "clock.json"):
        (workspace.state_dir / name).write_text(json.dumps({"version": 99}))
    with pytest.raises(BadInput, match="newer opsconsole"):
        Journal(workspace).entries()
    with pytest.raises(BadInput, match="newer opsconsole"):
        load_state(workspace.state_dir / "clock.json")


def test_a_workspace_has_one_holder_at_a_time(workspace):
    with workspace.lock("two"), pytest.raises(Problem, match="held by"), workspace.lock("two"):
        pass
    with workspace.lock("two"):
        assert workspace.private_dir.stat().st_mode & 0o077 == 0
