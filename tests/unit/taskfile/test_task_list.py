import json

import pytest

from console.main import opsconsole
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system import paths
from recipes.core.system.problems import BadInput
from recipes.taskfile.benchmark import best_scores, task_list
from recipes.taskfile.reading.reader import read_task
from tests.support.taskfile.task_files import command, new_user, task_file, write

__all__ = ["command", "new_user"]

CODE = "def grade(**rest):\n    return {'done': 1.0}"
POEM = """---
name: 写诗
category: writing
grading_type: llm_judge
timeout_seconds: 90
---
## Prompt
Go"""


@pytest.fixture
def folder(tmp_path):
    task_file(tmp_path / "tasks/a", CODE)
    files = {"poem.md": POEM, "torn.md": "---\nid: [\n---\n## Prompt\nGo", "README.md": "# Hi"}
    return write(tmp_path / "tasks", files)


def keep(path, score, seconds, workspace="/one"):
    best_scores.record(read_task(path), Scorecard("", score, {}, ()), workspace, seconds)
    best = best_scores.best_score(path)
    return best.score, best.seconds


def test_the_table_names_every_task_and_the_unreadable_one(folder, capsys):
    keep(folder / "a/task.md", 0.5, 75)
    assert opsconsole(["open", str(folder)], standalone_mode=False) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[1:3] == [
        "a/task.md – automated – 0.50 1:15 mine",
        "poem.md writing judge 1:30 – – 写诗",
    ]
    assert lines[-2] == "3 tasks · 1 tried · 1 unreadable"
    assert "torn.md is not valid YAML" in lines[-1]


def test_only_a_changed_file_is_parsed_again(folder, command, monkeypatch):
    keep(folder / "a/task.md", 1, 10)
    command("open", folder)
    parsed = []
    monkeypatch.setattr(task_list, "read_task", lambda p: parsed.append(p.name) or read_task(p))
    task_file(folder / "a", CODE.replace("done", "finished"))
    tasks = command("open", folder)[1]["tasks"]
    assert parsed == ["task.md", "torn.md"]
    assert tasks[0]["best_is_outdated"] and tasks[1]["name"] == "写诗"


def test_the_best_score_keeps_the_time_at_which_it_was_first_reached(folder):
    path = folder / "a/task.md"
    assert keep(path, 0.5, 60) == (0.5, 60)
    assert keep(path, 0.2, 70) == keep(path, 0.5, 1) == keep(path, float("inf"), 5) == (0.5, 60)
    assert keep(path, 0.5, 30, "/two") == (0.5, 30)
    assert keep(path, 1, 90) == (1, 90)
    (stored,) = (paths.state() / "best-scores").iterdir()
    assert json.loads(stored.read_text())["version"] == 1


@pytest.mark.parametrize("name", ["one", "."])
def test_harbor_folders_are_refused(tmp_path, command, name):
    write(tmp_path, {"one/task.toml": "", "one/instruction.md": "Go"})
    with pytest.raises(BadInput, match="container engine"):
        command("open", tmp_path / name)


def test_a_folder_with_no_task_says_how_to_name_a_workspace(tmp_path, command):
    with pytest.raises(BadInput, match="no task file") as refused:
        command("open", tmp_path)
    assert "-w" in refused.value.fix
