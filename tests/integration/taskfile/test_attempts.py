"""`check` with several -w, and with a task file that its author is editing."""

import json

import pytest
from rich.cells import cell_len

from console.main import opsconsole
from recipes.core.system.problems import BadInput
from tests.support.recorded import Recorded
from tests.support.running import Command
from tests.support.taskfile.task_files import task_file, write

GRADER = """
from pathlib import Path
def grade(transcript, workspace_path):
    file = Path(workspace_path, "total.txt")
    said = " ".join(e["message"]["content"][0]["text"] for e in transcript)
    return {
        "exists": float(file.is_file()),
        "总数": float(file.is_file() and int(file.read_text()) == 42),
        "polite": float("thanks" in said),
    }
"""


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    event = {"type": "message", "message": {"role": "assistant", "content": [{"text": "bye"}]}}
    files = {"mine/total.txt": "42", "agent/total.txt": "41", "log.jsonl": json.dumps(event)}
    write(tmp_path, files | {"thanks.txt": "thanks", "bye.txt": "bye"})
    return task_file(tmp_path, GRADER)


def test_each_attempt_has_its_own_answers_and_its_own_causes(task, command):
    both = ("-w", "agent", "--transcript", "log.jsonl", "-w", "mine", "--reply", "thanks.txt")
    status, report, _ = command("check", task, *both, "--yes")
    agent, mine = report["attempts"]
    assert (status, mine["automated_score"]) == (1, 1)
    assert agent["scores"] == {"exists": 1, "总数": 0, "polite": 0}
    assert report["scores"] == mine["scores"]
    assert [row["differs"] for row in report["rows"]] == [False, True, True]
    cause, none = report["rows"][1]["causes"]
    assert "41" in cause and "42" in cause and none is None


@pytest.mark.parametrize(
    ("arguments", "polite"),
    [
        ("--reply thanks.txt -w mine -w agent", [1, 1]),
        ("-w mine -w agent --reply thanks.txt", [0, 1]),
        ("-w mine -w agent --reply thanks.txt --reply bye.txt", [1, 0]),
        ("-w mine --reply bye.txt -w mine --reply thanks.txt", [0, 1]),
    ],
)
def test_which_attempt_a_reply_belongs_to(task, command, arguments, polite):
    assert command("check", task, *arguments.split(), "--yes")[1]["rows"][2]["values"] == polite


def test_replies_that_could_belong_to_either_are_refused(task, command):
    with pytest.raises(BadInput, match="not clear which attempt"):
        command(
            "check",
            task,
            *["--reply", "bye.txt", "-w", "mine", "--reply", "thanks.txt", "-w", "agent"],
        )


def test_nine_attempts_fit_80_columns(task, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    folders = [part for name in ("mine", "agent", "none") * 3 for part in ("-w", name)]
    opsconsole(["check", str(task), *folders, "--yes"], standalone_mode=False)
    lines = capsys.readouterr().out.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert sum(line.startswith("≠ 总数") for line in lines) == 2
    assert any(line.startswith("  polite") for line in lines)
    assert any(line.startswith("  B, E, H: ") and "41" in line for line in lines)


def test_a_recipe_compares_its_criteria(tmp_path, command):
    whole, short = Recorded("pyspy", tmp_path / "a"), Recorded("pyspy", tmp_path / "b")
    (short.root / "results/report.md").unlink()
    status, report, _ = command("check", "pyspy", "-w", short.root, "-w", whole.root)
    differing = [row for row in report["rows"] if row["differs"]]
    assert status == 1 and 0 < len(differing) < len(report["rows"])
    assert all(row["causes"][0] and not row["causes"][1] for row in differing)


def test_another_command_says_which_workspace_it_uses(task, command):
    _, report, said = command("run", task, "-w", "agent", "-w", "mine", "--yes")
    assert "only the last, mine, is used" in said
    assert report["scores"]["总数"] == 1


def test_a_trusted_file_is_not_asked_about_until_trust_is_withdrawn(task, command):
    command("check", task, "-w", "agent", "--trust")
    task.write_text(task.read_text().replace("42", "41"))
    assert command("check", task, "-w", "agent")[1]["scores"]["总数"] == 1
    with pytest.raises(BadInput, match="consent"):
        command("check", task, "-w", "agent", "--no-trust")


@pytest.mark.parametrize("flag", ["--trust", "--yes"])
def test_watching_regrades_when_the_task_file_is_saved(task, flag):
    watching = Command().start("check", task, "-w", "agent", "-w", "mine", "--watch", flag)
    rows = (line for line in watching.stdout if line[2:].startswith("总数"))
    try:
        assert next(rows).split()[2::2] == ["✗", "✓"]
        write(task.parent, {"new": task.read_text().replace("42", "41")})
        (task.parent / "new").replace(task)
        assert any(row.split()[2::2] == ["✓", "✗"] for row in rows)
    finally:
        watching.terminate()
        watching.communicate()
