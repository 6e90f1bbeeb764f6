"""Task files that have, or had, a built-in recipe's id."""

import json
import re
import shutil

import pytest

import assets
from console import catalog
from tests.conftest import needs_shared
from tests.support import reference
from tests.support.taskfile.task_files import picture, task_file, write

PYSPY_ID = "OPS_task_1_pyspy_flamegraph"


def recorded(name, folder, whole):
    """Short of `whole`, it has one picture: the Postgres grader reads each again, for seconds."""
    shutil.copytree(assets.path(f"demo/{name}"), folder, ignore=shutil.ignore_patterns(".*"))
    for each in folder.glob("results/view_*.png"):
        if not whole and not each.name.startswith("view_10"):
            each.unlink()
    return folder


def answers(name, judge):
    keys = list(catalog.find(name).rubric.vision.questions)
    return {
        "none": None,
        "yes": dict.fromkeys(keys, 1),
        "mixed": {keys[0]: 1},
        "failed": {"judge_method": "failed"},
    }[judge]


@needs_shared
@pytest.mark.parametrize("judge", ["none", "yes", "mixed", "failed"])
@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("pyspy", True),
        ("postgres", False),
        pytest.param("postgres", True, marks=pytest.mark.matrix),
    ],
)
def test_on_the_general_path_they_score_as_the_reference(tmp_path, command, name, whole, judge):
    workspace = recorded(name, tmp_path / "my work", whole)
    text = re.sub(r"(?m)^id: .*", "id: another", reference.TASKS[name].read_text())
    verdicts = answers(name, judge)
    write(tmp_path, {"task.md": text, "v.json": json.dumps(verdicts)})
    flags = ["--verdicts", tmp_path / "v.json"] * bool(verdicts)
    report = command("check", tmp_path / "task.md", "-w", workspace, "--yes", *flags)[1]
    expected = reference.grade(name, workspace, verdicts)
    assert report["recipe"] == "another"
    assert report["scores"] == expected
    assert report["overall_score"] == expected["overall_score"] > 0


@needs_shared
@pytest.mark.parametrize("name", ["pyspy", "postgres"])
def test_with_their_own_id_they_agree_and_ask_in_their_own_words(tmp_path, command, server, name):
    task = reference.TASKS[name]
    workspace = recorded(name, tmp_path / "work", whole=False)
    assert catalog.find(str(task)).steps == catalog.find(name).steps
    for flags in ([], ["--judge"]):
        report = command("check", task, "-w", workspace, "--yes", *flags)[1]
        assert report == command("check", name, "-w", workspace)[1]
    asked = re.findall(r"(?m)^vlm_\w+: (.*)", server.parts("text")[-1])
    assert len(asked) >= 3 and all(question in task.read_text() for question in asked)


def test_a_grader_that_differs_is_a_warning_and_leaves_the_score(tmp_path, command):
    task = task_file(tmp_path, "def grade(**_): return {'overall_score': 0.9}", id=PYSPY_ID)
    report = command("check", task, "-w", tmp_path, "--yes")[1]
    assert (report["recipe"], report["overall_score"]) == ("pyspy", 0)
    assert "overall_score is 0.9 there and 0 here" in report["warnings"][0]
    report = command("check", task_file(tmp_path, "1 / 0", id=PYSPY_ID), "-w", tmp_path, "-y")[1]
    assert "could not be compared" in report["warnings"][0]


def test_the_judge_gets_the_files_questions(tmp_path, command, server):
    code = """
        def grade(**_):
            rubric = {"vlm_graphical_plan_real": "有计划树吗"}
            return {"asks": dict(rubric=rubric, instruction="看图")}
    """
    write(tmp_path, {"results/view_10_pgadmin_dashboard_after.png": picture()})
    command("check", task_file(tmp_path, code, id="postgres"), "-w", tmp_path, "-y", "--judge")
    assert re.search("看图(.|\n)*vlm_graphical_plan_real: 有计划树吗", server.parts("text")[-1])
