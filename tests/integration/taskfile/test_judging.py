"""`--judge`, for built-in recipes and for task files."""

import json
import shutil

import pytest

import assets
from console import catalog
from recipes.core.system.problems import BadInput
from tests.support.judge_server import KEY, completion
from tests.support.taskfile.task_files import CHART, LETTERS, picture, rain, task_file, write


@pytest.fixture
def flame(tmp_path):
    hidden = shutil.ignore_patterns(".*")
    return shutil.copytree(assets.path("demo/pyspy"), tmp_path / "flame", ignore=hidden)


def test_a_verdict_is_asked_for_kept_aside_and_lapses(command, server, flame):
    shot = flame / "results/flame.png"
    before = sorted(flame.rglob("*"))
    assert command("check", "pyspy", "-w", flame)[1]["overall_score"] == 0.6
    assert not server.requests
    status, report, said = command("check", "pyspy", "-w", flame, "--judge")
    assert (status, report["overall_score"], report["basis"]) == (0, 1, None)
    assert server.pictures() == [shot.read_bytes()] and "little-eye at 127.0.0.1" in said
    assert command("check", "pyspy", "-w", flame)[1] == report
    assert len(server.requests) == 1 and sorted(flame.rglob("*")) == before
    shot.write_bytes(shot.read_bytes() + b"\0")
    report = command("check", "pyspy", "-w", flame)[1]
    assert report["overall_score"] == 0.6 and "lapsed" in report["criteria"][-1]["reason"]


def test_a_failure_scores_as_the_grader_would_and_loses_no_verdict(command, server, flame):
    command("check", "pyspy", "-w", flame, "--judge")
    server.replies = [(402, json.dumps({"error": {"message": f"{KEY} has no credit"}}))]
    status, report, said = command("check", "pyspy", "-w", flame, "--judge")
    assert (status, report["overall_score"], report["basis"]) == (1, 0.25, "judge failed")
    assert "HTTP 402: *** has no credit" in report["criteria"][-1]["reason"]
    assert report["caps"][0]["lift"] == "ask again, since the judge failed"
    assert KEY not in said + json.dumps(report)
    assert command("check", "pyspy", "-w", flame)[1]["overall_score"] == 1


def test_two_tasks_on_one_workspace_each_keep_their_verdict(command, server, flame):
    for task in ("pyspy", CHART):
        command("check", task, "-w", rain(flame), "--judge", "--yes")
    assert [command("check", t, "-w", flame)[1]["overall_score"] for t in ("pyspy", CHART)] == [
        1,
        1,
    ]


def test_a_task_file_that_scores_nothing_is_not_well(command, tmp_path):
    status, report, _ = command("check", CHART, "-w", tmp_path, "--yes")
    assert status == 1 and not any("judge" in each for each in report["warnings"])
    assert command("check", CHART, "-w", rain(tmp_path))[0] == 0


def test_postgres_sends_the_first_four_pictures_that_exist(tmp_path, command, server, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no tesseract: their words don't matter here
    names = sorted(each.name for each in assets.path("demo/postgres/results").glob("view_*"))
    pictures = {name: picture((n, 0, 0)) for n, name in enumerate(names[1:7])}
    write(tmp_path / "results", pictures)
    command("check", "postgres", "-w", tmp_path, "--judge")
    assert server.pictures() == list(pictures.values())[:4]
    questions = catalog.find("postgres").rubric.vision.questions.values()
    assert all(each in server.parts("text")[-1] for each in questions)


def test_wrong_usage(tmp_path, command):
    with pytest.raises(BadInput, match="OPENROUTER_BASE_URL"):
        command("run", "pyspy", "-w", tmp_path / "new", "--judge")
    assert not (tmp_path / "new").exists()
    write(tmp_path, {"v.json": "{}"})
    with pytest.raises(BadInput, match="only one"):
        command("check", "pyspy", "--judge", "--verdicts", tmp_path / "v.json")


def test_nothing_is_sent_when_there_is_no_picture(tmp_path, command, server):
    assert "nothing to show" in command("check", "pyspy", "-w", tmp_path, "--judge")[2]
    assert not server.requests


def test_run_keeps_a_task_files_verdict_until_the_picture_changes(tmp_path, command, server):
    workspace = rain(tmp_path / "work")
    server.denied = {"vlm_axes"}
    assert command("run", CHART, "-w", workspace, "--yes", "--judge")[1]["overall_score"] == 0.75
    assert "vlm_bars: 图中是一张柱状图" in server.parts("text")[-1]
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    assert command("check", CHART, "-w", workspace)[1]["overall_score"] == 0.75
    write(workspace, {"results/chart.png": picture("red")})
    report = command("check", CHART, "-w", workspace)[1]
    assert "judge_method" not in report["scores"] and "lapsed" in report["warnings"][0]
    assert len(server.requests) == 1


def test_each_call_of_a_grader_has_its_own_verdict(tmp_path, command, server):
    write(tmp_path, {"outbox/reply_1.txt": "Go away.", "outbox/reply_2.txt": "So sorry."})
    server.replies = [(200, completion('{"polite": 0}'))]
    command("check", LETTERS, "-w", tmp_path, "--yes", "--judge")
    assert "Tone: 1 to 5" in json.dumps(server.requests.pop())
    assert "So sorry." in server.parts("text")[-1]
    scores = command("check", LETTERS, "-w", tmp_path)[1]["scores"]
    assert (scores["polite_1"], scores["polite_2"], len(server.requests)) == (0, 1, 2)
    server.replies = [(403, "")]
    report = command("check", LETTERS, "-w", tmp_path, "--judge")[1]
    assert (report["scores"]["polite_2"], report["basis"]) == (0, "judge failed")
    assert len(server.requests) == 4  # one more call of the grader, and the rubric


def test_a_picture_that_the_grader_makes_keeps_its_verdict(tmp_path, command, server):
    code = """
        import tempfile
        from PIL import Image
        from _judge_helper import vlm_score_rubric
        def grade():
            with tempfile.NamedTemporaryFile(suffix=".png") as crop:
                Image.open("results/chart.png").crop((0, 0, 9, 9)).save(crop.name)
                return vlm_score_rubric([crop.name, "absent.png"], {"ok": "Is it?"}, "Look.")
    """
    report = command("check", task_file(tmp_path, code), "-w", rain(tmp_path), "-y", "--judge")[1]
    assert report["scores"] == {"ok": 1, "judge_method": "vlm"}
    assert len(server.pictures()) == 1


@pytest.mark.parametrize("given", [3, [3], [{"answers": {"a": "x"}, "method": "vlm"}]])
def test_damaged_verdicts_count_as_none(command, flame, given):
    write(flame, {".opsconsole/verdicts.json": json.dumps({"version": 1, "given": given})})
    assert command("check", "pyspy", "-w", flame)[1]["overall_score"] == 0.6
