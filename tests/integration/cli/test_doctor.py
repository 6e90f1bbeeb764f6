import json

import pytest
from click.testing import CliRunner

from console.cli.commands import doctor
from recipes import registry
from recipes.core.system.dependencies import Dependency
from recipes.core.system.problems import BadInput
from recipes.pyspy.dependencies import NPM
from recipes.tools.capture import dependencies


def run(*arguments):
    return CliRunner().invoke(doctor.command, arguments, standalone_mode=False)


@pytest.fixture
def missing(tmp_path, monkeypatch):
    made = tmp_path / "widget"
    part = Dependency(
        "Widget",
        "is tested",
        find=lambda: made if made.exists() else None,
        own_install=lambda: [["touch", str(made)]],
        read_version=lambda _: "Widget 2",
    )
    monkeypatch.setattr(registry, "programs", lambda: ([part], []))
    return made


def test_this_machine_has_every_part():
    result = run("--json")
    assert result.return_value == 0
    assert all(part["version"] for part in json.loads(result.stdout)["parts"] if part["needed"])


def test_a_missing_part_comes_with_each_managers_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(registry, "programs", lambda: ([dependencies.TESSERACT], []))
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
    monkeypatch.setattr(registry, "programs", lambda: ([dependencies.XVFB], []))
    monkeypatch.setattr(dependencies, "has_desktop", lambda: True)
    assert run().return_value == 0


def test_a_driver_that_does_not_start_counts_as_missing(monkeypatch):
    monkeypatch.setattr(registry, "programs", lambda: ([dependencies.DRIVER], []))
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
    monkeypatch.setattr(registry, "programs", lambda: ([NPM], []))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert run().return_value == 1
    monkeypatch.setattr("recipes.pyspy.dependencies._find_speedscope", lambda: tmp_path)
    assert run().return_value == 0
