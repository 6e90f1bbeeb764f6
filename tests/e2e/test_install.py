"""The installed program, away from the checkout."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from recipes.core.system import paths
from tests.conftest import ROOT
from tests.support.full_marks import assert_full_marks
from tests.support.postgres.transit_workspace import TRANSIT
from tests.support.running import Command

UV = Path(sys.executable).with_name("uv")
SYSTEM_PYTHON = "/usr/bin/python3"
WAYS = [
    pytest.param(tool, source, user, marks=pytest.mark.matrix)
    for tool in ("uv", "pipx")
    for source in ("wheel", "git")
    for user in ("me", "nobody")
]


class Installation:
    """In a home of its own, run from a folder that has packages named like the program's."""

    def __init__(self, home, user):
        self.home, self.folder = home, home / "my project"
        for package in ("console", "widgets", "recipes", "assets"):
            (self.folder / package).mkdir(parents=True)
            (self.folder / package / "__init__.py").write_text("raise SystemExit('a stranger')")
        self.python = os.environ.get("TEST_PYTHON", sys.executable)
        self.popen = {"cwd": self.folder}
        own = {name: str(home / name) for name in os.environ if name.startswith("XDG_")}
        own |= {"UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "bin")}
        own |= {"PIPX_HOME": str(home / "pipx"), "PIPX_BIN_DIR": str(home / "bin")}
        own |= {"PIPX_MAN_DIR": str(home / "man"), "XDG_DATA_HOME": str(paths.tools().parent)}
        if user != "me":
            if os.geteuid() or not os.path.exists(SYSTEM_PYTHON):
                pytest.skip("being another user needs root, and a Python that they can read")
            account, self.python = pwd.getpwnam(user), SYSTEM_PYTHON
            self.popen |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            own |= {"HOME": str(home), "XDG_DATA_HOME": str(home / "data"), "USER": user}
            own |= {"PATH": os.pathsep.join(["/usr/local/bin", os.defpath])}
        self.command = Command("env", **own)

    def run(self, *arguments):
        done = self.command.run(*arguments, **self.popen)
        assert done.returncode == 0, done.stderr + done.stdout

    def install(self, tool, source):
        uv = shutil.copy(UV, self.home)
        if source == "wheel":
            subprocess.run([UV, "build", "-q", "--wheel", "-o", self.home, ROOT], check=True)
            package = next(self.home.glob("*.whl"))
        else:
            subprocess.run(["git", "clone", "--no-hardlinks", ROOT, self.home / "git"], check=True)
            package = f"git+{(self.home / 'git').as_uri()}"
        shutil.copytree(TRANSIT, self.folder / "transit run")
        if "user" in self.popen:
            owner = "{user}:{group}".format(**self.popen)
            subprocess.run(["chown", "-R", owner, self.home], check=True)
        installer = ["tool"] if tool == "uv" else ["tool", "run", "--python", self.python, "pipx"]
        self.run(uv, *installer, "install", "--python", self.python, package)
        self.run(self.home / "bin/opsconsole", "doctor", "--fix", "--yes")

    def solve(self, recipe, workspace):
        self.run(self.home / "bin/opsconsole", "run", recipe, "-w", workspace, "--yes")
        self.run(self.home / "bin/opsconsole", "verify", recipe, "-w", workspace)
        assert self.command.living() == []
        assert_full_marks(recipe, self.folder / workspace)


@pytest.fixture
def home():
    """Not under pytest's own folder, which only this user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_a_wheel_solves_the_postgres_sample(home):
    installation = Installation(home, "me")
    installation.install("uv", "wheel")
    installation.solve("postgres", "sample run")


@pytest.mark.parametrize(("tool", "source", "user"), WAYS)
def test_every_way_to_install_runs_both_recipes(home, tool, source, user):
    installation = Installation(home, user)
    installation.install(tool, source)
    installation.solve("pyspy", "sample run")
    installation.solve("postgres", "transit run")
