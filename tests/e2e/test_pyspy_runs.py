"""Whole hands-free runs, with the real py-spy, speedscope and browser."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image, ImageStat

import assets
from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.hotspots.hotspots_line import claims
from recipes.pyspy.profiles.reader import read_profile
from recipes.pyspy.speedscope.screenshot import readable
from tests.conftest import ROOT, SHARED
from tests.support import reference
from tests.support.running import Command

THREADED = ROOT / "tests/support/pyspy/threaded"
CHECKS = (
    "report_exists", "profile_json", "flame_png", "explain_long", "names_pass", "pcts_in_range",
    "pcts_distinct", "order_pass",
)  # fmt: skip
REPEATS = [1, *(pytest.param(n, marks=pytest.mark.matrix) for n in range(2, 11))]


def assert_full_marks(root, card):
    scores = reference.grade("pyspy", root) if SHARED.is_dir() else card["scores"]
    report = (root / "results/report.md").read_text()
    assert {key: scores[key] for key in CHECKS} == dict.fromkeys(CHECKS, 1.0), report
    assert scores["overall_score"] == card["overall_score"] == 0.6
    assert card["warnings"] == []
    names = (root / "gt/expected_hot.txt").read_text().split()
    top = read_profile(root / "results/profile.json").top(3)
    assert [each.name.rpartition(".")[2] for each in top] == names
    assert [each.name for each in claims(report)] == names
    shares = pytest.approx([each.self_percent for each in top], abs=0.051)
    assert [each.percent for each in claims(report)] == shares
    # Whole names, and two that are not there: OCR's tolerance must not match any text.
    wanted = [name.replace("_", "") for name in names]
    screenshot = root / "results/flame.png"
    assert readable(screenshot.read_bytes(), [*wanted, "zebracrossing", "walrus"]) == wanted
    with Image.open(screenshot) as image:
        assert image.size == (1920, 1200)
        assert ImageStat.Stat(image.convert("L")).median[0] < 80, "it is not the dark theme"


@pytest.mark.parametrize("repeat", REPEATS)
@pytest.mark.parametrize("program", ["sample", "threaded"])
def test_a_run_gets_every_check(tmp_path, program, repeat):
    root, command = tmp_path / "my run", Command()
    if program == "threaded":
        shutil.copytree(THREADED, root)
    card = command.json("run", "pyspy", "-w", root, "--yes")
    assert command.living() == []
    assert_full_marks(root, card)
    assert card["criteria"][6]["status"] == "unjudged"
    assert "hands-free" in card["criteria"][6]["reason"]
    before = {file: file.read_bytes() for file in (root / "results").iterdir()}
    again = command.run("run", "pyspy", "-w", root)
    assert (again.returncode, again.stderr.count("already done")) == (0, 6)
    assert {file: file.read_bytes() for file in (root / "results").iterdir()} == before


def interrupt(command, root, cue, sent):
    process = command.start("run", "pyspy", "-w", root, "--yes")
    assert any(cue in line for line in process.stderr), cue
    running = command.living()
    process.send_signal(sent)
    process.communicate()
    assert process.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[sent], cue
    return running


@pytest.mark.matrix
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_killed_in_every_step_resumes(tmp_path, sent):
    command = Command()
    for cue in (
        "Waiting for Python", "Attaching", "Recording…", "wrote profile.json", "▶ Read",
        "Opening speedscope", "Checking the screenshots…", "▶ Write",
    ):  # fmt: skip
        interrupt(command, tmp_path, cue, sent)
        assert sent == signal.SIGKILL or command.living() == []
    card = command.json("run", "pyspy", "-w", tmp_path, "--yes")
    assert command.living() == []
    assert_full_marks(tmp_path, card)


def test_killing_the_console_while_it_records_leaves_nothing_running(tmp_path):
    command = Command()
    running = "\n".join(interrupt(command, tmp_path, "Recording…", signal.SIGKILL))
    assert "py-spy record" in running and "victim.py" in running
    deadline = time.monotonic() + 60
    while living := command.living():
        assert time.monotonic() < deadline, living
        time.sleep(0.1)


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_the_samples_order_holds_on_each_python(tmp_path, version):
    pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    if not (python := pyenv[-1] if pyenv else shutil.which(f"python{version}")):
        pytest.skip(f"Python {version} is not installed")
    sample, output = assets.path("samples/pyspy"), tmp_path / "profile.json"
    with subprocess.Popen(["bash", sample / "run.sh"], env=os.environ | {"PYTHON": python}) as job:
        record = ["record", "-d", "25", "-r", "500", "-f", "speedscope", "-o", output, "-p"]
        subprocess.run([PY_SPY.require(), *record, str(job.pid), "--nonblocking"])
        job.kill()
    top = read_profile(output).top(3)
    print(version, [(each.name, round(each.self_percent, 1)) for each in top])
    assert [each.name for each in top] == (sample / "gt/expected_hot.txt").read_text().split()
    assert all(20 <= each.self_percent <= 35 for each in top)
