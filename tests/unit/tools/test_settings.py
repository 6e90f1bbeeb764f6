"""A variable overrides the settings file, in both directions."""

import sys

import pytest

from recipes.tools.capture.browser import wants_sandbox
from recipes.tools.capture.dependencies import CHROMIUM, has_desktop
from recipes.tools.judge import endpoint
from tests.support.taskfile.task_files import new_user, set_up

__all__ = ["new_user"]

SWITCHES = [("", False, False), ("", True, True), ("1", False, True), ("0", True, False)]


@pytest.fixture
def x11(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
    monkeypatch.setenv("DISPLAY", ":7")


def test_only_an_x11_desktop_is_used(x11, monkeypatch):
    assert has_desktop()
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert not has_desktop()
    monkeypatch.delenv("WAYLAND_DISPLAY")
    monkeypatch.delenv("DISPLAY")
    assert not has_desktop()


@pytest.mark.parametrize(("variable", "saved", "wanted"), SWITCHES)
def test_the_private_display(x11, monkeypatch, variable, saved, wanted):
    set_up(f"[desktop]\nprivate = {str(saved).lower()}")
    monkeypatch.setenv("OPSCONSOLE_PRIVATE_DISPLAY", variable)
    assert has_desktop() is not wanted


@pytest.mark.parametrize(("variable", "saved", "wanted"), SWITCHES)
def test_the_browsers_sandbox(monkeypatch, variable, saved, wanted):
    set_up(f"[browser]\nsandbox = {str(saved).lower()}")
    monkeypatch.setenv("OPSCONSOLE_BROWSER_SANDBOX", variable)
    assert wants_sandbox() is wanted


def test_the_browsers_path(tmp_path, monkeypatch):
    for name in ("saved", "given"):
        (tmp_path / name).touch(0o755)
    set_up(f"[browser]\npath = '{tmp_path / 'saved'}'")
    monkeypatch.delenv("OPSCONSOLE_BROWSER", raising=False)
    assert CHROMIUM.find() == tmp_path / "saved"
    monkeypatch.setenv("OPSCONSOLE_BROWSER", str(tmp_path / "given"))
    assert CHROMIUM.find() == tmp_path / "given"


def test_the_judge(monkeypatch):
    set_up("[judge]\nurl = 'http://saved.invalid'\nkey = 'saved'\nmodel = 'saved'")
    monkeypatch.setenv("OPENROUTER_BASE_URL", "http://given.invalid")
    for name in ("OPENROUTER_API_KEY", "JUDGE_MODEL"):
        monkeypatch.setenv(name, "given")
    judge = endpoint.configured()
    assert (judge.host, judge.key, judge.model) == ("given.invalid", "given", "given")
