import pytest

from recipes.core.system import dependencies
from recipes.core.system.dependencies import Dependency
from recipes.core.system.problems import Problem
from recipes.postgres.pgadmin import dependency as pgadmin
from recipes.tools.capture.dependencies import CHROMIUM
from recipes.tools.install.installer import install


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def widget(tmp_path, **ways):
    made = tmp_path / "widget"
    return Dependency("Widget", "is tested", lambda: made if made.exists() else None, **ways)


async def test_the_next_way_is_tried_when_one_fails(tmp_path, processes, monkeypatch):
    monkeypatch.setattr(dependencies, "package_manager", lambda: "apt")
    monkeypatch.setattr(dependencies, "system_install", lambda *_: [["false"]])
    touch = [["touch", str(tmp_path / "widget")]]
    part, lines = widget(tmp_path, packages={"apt": "widget"}, own_install=lambda: touch), []
    await install(part, processes, lines.append)
    assert part.find()
    assert lines[0] == "$ false"


async def test_sudo_is_not_let_prompt_and_the_command_is_given(tmp_path, processes, monkeypatch):
    script(tmp_path / "sudo", 'echo "$1: a password is required"; exit 1')
    monkeypatch.setenv("PATH", str(tmp_path))
    part = widget(tmp_path, own_install=lambda: [["sudo", "make", "widget"]])
    with pytest.raises(Problem, match="-n: a password is required") as raised:
        await install(part, processes, print)
    assert "`sudo make widget`" in raised.value.fix


def test_a_snap_stub_gives_way_to_playwrights_browser(tmp_path, monkeypatch):
    script(tmp_path / "bin/chromium-browser", "exec /snap/bin/chromium")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr("recipes.core.system.paths.tools", lambda: tmp_path)
    monkeypatch.setattr("recipes.tools.capture.dependencies.MAC_BROWSERS", ())
    own = script(tmp_path / "browsers/chromium-1200/chrome-linux64/chrome", "")
    assert CHROMIUM.find() is None
    (own.parent.parent / "INSTALLATION_COMPLETE").touch()
    assert CHROMIUM.find() == own


def test_half_an_install_of_pgadmin_does_not_count(tmp_path, monkeypatch):
    monkeypatch.setattr("recipes.core.system.paths.tools", lambda: tmp_path)
    script(pgadmin.environment() / "bin/python", "")
    assert pgadmin.PGADMIN.find() is None
