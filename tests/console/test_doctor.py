import json

import pytest
from click.testing import CliRunner

from console.commands import doctor
from recipes.core.parts import Part
from recipes.core.problems import BadInput


def run(*arguments):
    return CliRunner().invoke(doctor.command, arguments, standalone_mode=False)


@pytest.fixture
def missing(tmp_path, monkeypatch):
    made = tmp_path / "widget"
    part = Part(
        "Widget",
        "is tested",
        find=lambda: made if made.exists() else None,
        own_install=lambda: [["touch", str(made)]],
        read_version=lambda _: "Widget 2",
    )
    monkeypatch.setattr(doctor, "PARTS", (part,))
    return made


def test_this_machine_has_every_part():
    result = run("--json")
    assert result.return_value == 0
    assert all(part["version"] for part in json.loads(result.stdout)["parts"] if part["needed"])


def test_a_missing_part_comes_with_each_managers_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(doctor, "PARTS", (doctor.TESSERACT,))
    monkeypatch.setattr(doctor, "package_manager", lambda: "brew")
    result = run()
    assert result.return_value == 1
    assert [line.split()[0] for line in result.stdout.splitlines()[1:4]] == [
        "brew:",
        "apt:",
        "dnf:",
    ]


def test_xvfb_is_not_needed_beside_a_desktop(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(doctor, "PARTS", (doctor.XVFB,))
    monkeypatch.setattr(doctor, "has_desktop", lambda: True)
    assert run().return_value == 0


def test_a_driver_that_does_not_start_counts_as_missing(monkeypatch):
    monkeypatch.setattr(doctor, "PARTS", (doctor.DRIVER,))
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", "false")
    result = run()
    assert (result.return_value, "libatomic1" in result.stdout) == (1, True)


def test_fix_installs_only_with_consent(missing):
    assert isinstance(run("--fix").exception, BadInput)
    assert not missing.exists()
    result = run("--fix", "--yes", "--json")
    assert result.return_value == 0
    assert json.loads(result.stdout)["parts"][0]["version"] == "Widget 2"


def test_npm_is_needed_only_until_speedscope_is_here(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(doctor, "PARTS", (doctor.NPM,))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert run().return_value == 1
    monkeypatch.setattr(doctor, "SPEEDSCOPE", Part("speedscope", "draws", lambda: tmp_path))
    assert run().return_value == 0
