"""The deliverables, corrected by what the grader looks for."""

import pytest

from recipes.core.system import paths
from recipes.taskfile.grading import scorecards
from tests.support.taskfile.task_files import task_file, write

GRADER = """
    from pathlib import Path
    def grade(workspace_path):
        root = Path(workspace_path)
        return {"done": float(%s)}
"""


@pytest.mark.parametrize(
    ("prompt", "check", "left"),
    [
        ("Write `sum.txt`.", "(root / 'out/sum.txt').exists()", "out/sum.txt"),
        ("Add the numbers.", "(root / 'sum.txt').exists()", "sum.txt"),
        ("Write a calendar file.", "bool(list(root.glob('*.ics')))", "*.ics"),
        ("Write `sum.txt`.", "not (root / 'junk.txt').exists()", "sum.txt"),
        ("Keep a .gitignore too.", "(root / '.gitignore').exists()", ".gitignore"),
        ("Write `sum.txt`.", "(root / '.state').exists()", "sum.txt"),
    ],
    ids=["another folder", "an unstated name", "any name", "a forbidden file", "dotfile", "state"],
)
def test_run_lists_the_files_that_the_grader_wants(tmp_path, command, prompt, check, left):
    file = task_file(tmp_path, GRADER % check, prompt=prompt)
    _, _, said = command("run", file, "-w", tmp_path / "work", "--yes")
    assert f"Still to make: {left}" in said.splitlines()


def test_a_file_that_is_where_the_grader_looks_is_not_listed(tmp_path, command):
    file = task_file(tmp_path, GRADER % "(root / 'out/a.txt').exists()", prompt="Write `a.txt`.")
    work = write(tmp_path / "work", {"out/a.txt": "1"})
    status, _, said = command("run", file, "-w", work, "--yes")
    assert status == 0 and "Still to make" not in said


def test_advice_names_the_keys_of_the_settings_in_force(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    paths.settings_file().parent.mkdir(parents=True)
    paths.settings_file().write_text('[keys]\ntask.grader = "G"\nconsole.judge = "J"')
    assert "with G in" in scorecards.how_to_allow()
    assert "(J in" in scorecards.no_judge_warning()
