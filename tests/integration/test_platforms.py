"""What other systems do differently, played by stand-ins."""

import os
import shutil
import socket
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from recipes.core.engine.services import Services
from recipes.postgres.server.dependencies import SERVER
from recipes.postgres.sql.dependency import REQUIREMENT
from recipes.tools import apparmor, bubblewrap
from recipes.tools.capture.browser import SANDBOX_VARIABLE, Browser, NoSandbox
from recipes.tools.capture.browser_service import open_browser
from recipes.tools.capture.dependencies import CHROMIUM
from recipes.tools.capture.desktop import SOCKETS, Desktop
from tests.conftest import ROOT
from tests.support.disks import small_disk
from tests.support.running import Command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins need Linux")


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def ubuntu(tmp_path, monkeypatch):
    (tmp_path / "restricted").write_text("1\n")
    monkeypatch.setattr(apparmor, "RESTRICTION", tmp_path / "restricted")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)


async def test_on_ubuntu_chromium_goes_without_its_sandbox_only_by_consent(
    ubuntu, tmp_path, processes, monkeypatch
):
    denied = f"""case "$*" in *--no-sandbox*) exec {CHROMIUM.require()} "$@";; esac
        echo 'No usable sandbox!' >&2; exit 1"""
    monkeypatch.setenv("OPSCONSOLE_BROWSER", str(script(tmp_path / "chrome", denied)))
    monkeypatch.setenv(SANDBOX_VARIABLE, "1")
    answers, desktop = [False, True], Desktop(tmp_path, processes)

    async def ask(question):
        assert "AppArmor denies" in question.prompt and apparmor.ALLOW in question.prompt
        return answers.pop(0)

    run = SimpleNamespace(services=Services(), ask=ask)
    try:
        with pytest.raises(NoSandbox):
            await open_browser(run, lambda: Browser(tmp_path, processes, desktop))
        assert (await open_browser(run, lambda: Browser(tmp_path, processes, desktop))).alive
    finally:
        await run.services.stop_all()
        await desktop.stop()


def test_on_ubuntu_bubblewrap_names_the_rule_and_doctor_prints_its_profile(
    ubuntu, tmp_path, monkeypatch
):
    denied = "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1"
    program = script(tmp_path / "my [bin]/bwrap", denied)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    assert apparmor.ALLOW in bubblewrap.why_unusable()
    printed = Command().run("doctor", "--apparmor").stdout
    assert rf'"{tmp_path}/my \[bin\]/bwrap" flags=(unconfined) {{' + "\n  userns," in printed


async def test_under_wslg_xvfb_starts_and_leaves_display_0_alone(tmp_path, processes):
    with small_disk(Path(SOCKETS)) as sockets, socket.socket(socket.AF_UNIX) as wslg:
        wslg.bind(f"{SOCKETS}/X0")
        sockets.protect()
        desktop = Desktop(tmp_path, processes)
        await desktop.start()
        assert desktop.grab().startswith(b"\x89PNG")
        assert desktop.environment["DISPLAY"] != ":0"
        await desktop.stop()


def test_an_initdb_with_no_server_beside_it_is_passed_over(tmp_path, monkeypatch):
    whole = SERVER.require()
    if os.environ.get("OPSCONSOLE_POSTGRES_BIN"):
        monkeypatch.delenv("OPSCONSOLE_POSTGRES_BIN")
    shutil.copy(whole, tmp_path / "initdb")
    monkeypatch.setenv("PATH", f"{tmp_path}:{whole.parent}")
    assert SERVER.find() == whole


@pytest.mark.parametrize(
    ("python", "system", "processor", "has_wheel"),
    [
        ("3.14", "linux", "x86_64", True),
        ("3.11", "darwin", "arm64", True),
        ("3.11", "darwin", "x86_64", False),
        ("3.15", "linux", "x86_64", False),
    ],
)
def test_installing_never_compiles_the_sql_parser(python, system, processor, has_wheel):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (parser,) = [Requirement(each) for each in listed if each.startswith(f"{REQUIREMENT};")]
    machine = {"python_version": python, "sys_platform": system, "platform_machine": processor}
    assert parser.marker.evaluate(machine) == has_wheel


def test_without_the_sql_parser_a_command_that_needs_it_says_so(tmp_path):
    without = "import sys; sys.modules['postgast'] = None; from console.main import main; main()"
    command = Command(sys.executable, "-c", without)
    (tmp_path / "q.sql").write_text("SELECT 1")
    done = command.run("advise", "--dsn", f"host={tmp_path}", "--queries", tmp_path / "q.sql")
    assert "has no wheel" in done.stderr and "doctor --fix" in done.stderr
    assert "advise" in command.run("--help").stdout
