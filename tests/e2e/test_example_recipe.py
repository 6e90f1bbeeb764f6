"""The example recipe, installed beside a wheel of the app."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.support.running import Command
from tests.support.terminal import Terminal

UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture(scope="module")
def opsconsole(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    subprocess.run([*UV, "build", "--wheel", "-o", home, ROOT], check=True)
    subprocess.run([*UV, "venv", "--python", sys.executable, home / "env"], check=True)
    packages = [*home.glob("*.whl"), ROOT / "docs/example-recipe"]
    where = ["--python", home / "env/bin/python", "-c", ROOT / "constraints.txt"]
    subprocess.run([*UV, "pip", "install", *where, *packages], check=True)
    return str(home / "env/bin/opsconsole")


def test_it_runs_checks_verifies_exports_and_opens(opsconsole, tmp_path):
    command, work = Command(opsconsole), tmp_path / "work"
    card = command.json("run", "example", "-w", work, "--yes", "--team", "Platform")
    assert card["overall_score"] == 1
    assert (work / "results/report.md").read_text().startswith("# For Platform")
    assert command.run("check", "example", "-w", work).returncode == 0
    assert "awk" in [each["name"] for each in command.json("doctor")["parts"]]

    (work / "results/slowest.txt").write_text("/login")
    with (work / "results/means.txt").open("a") as means:
        means.write("/made-up 5\n")
    card = command.json("check", "example", "-w", work)
    assert card["overall_score"] == 0.5
    assert card["criteria"][1]["reason"] == "/login does not have the highest mean."
    assert card["warnings"] == ["means.txt: /made-up is not in access.txt."]
    page = command.run("export", "example", "-w", work, "-o", "-").stdout
    assert "/login does not have the highest mean." in page

    terminal = Terminal(command, "open", "example", "-w", tmp_path / "by keys")
    for shown in ("runs this step", "Step 2 of 3", "Which endpoint", "Step 3 of 3", "you find?"):
        terminal.expect(shown)
        terminal.type("\r")
    terminal.expect("1.00")
    terminal.type("q")
    terminal.expect("Results are in")
    assert terminal.process.wait() == 0
    os.close(terminal.keyboard)
