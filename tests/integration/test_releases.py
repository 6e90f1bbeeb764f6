"""What each release stored still opens whole. Nothing under releases/ is ever changed."""

import json
import shutil

import pytest

from console import catalog
from recipes.core.engine.recipe import Job
from recipes.core.engine.step_status import step_statuses
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from tests.conftest import ROOT
from tests.support.driving import console, until
from tests.support.running import Command

KEPT = sorted(ROOT.glob("tests/releases/*/*/expected.json"))


@pytest.mark.parametrize("file", KEPT, ids=lambda file: "-".join(file.parts[-3:-1]))
async def test_a_released_workspace_opens_whole(tmp_path, monkeypatch, file):
    expected, recipe = json.loads(file.read_text()), file.parent.name
    workspace = Workspace.at(shutil.copytree(file.parent, tmp_path / "work"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(file.parent.parent / "config"))
    job = Job(catalog.find(recipe), workspace)
    card = Command().json("check", recipe, "-w", workspace.root)
    assert {key: card[key] for key in expected["check"]} == expected["check"]
    assert Artifacts(workspace).origins() == expected["origins"]
    assert len(Journal(workspace).entries()) == expected["entries"]
    assert [each.step.id for each in step_statuses(job) if each.done] == expected["done"]
    assert Artifacts(workspace).versions(expected["redone"])
    async with console(job) as pilot:
        for words in expected["screen"]:
            await until(pilot, words)
        assert pilot.app.screen.active_bindings["y"].binding.id == "console.copy"
