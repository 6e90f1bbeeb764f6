"""Outside programs that the steps need: whether each is here, and how to install it."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from recipes.core.system.problems import Problem

Commands = list[list[str]]
MANAGERS = {"apt": "apt-get", "dnf": "dnf", "brew": "brew"}


@dataclass(frozen=True)
class Dependency:
    name: str
    purpose: str
    """What it does, to follow "It": "loads the schema"."""
    find: Callable[[], Path | None]
    """Quick enough to ask before each step."""
    packages: Mapping[str, str] = field(default_factory=dict)
    """For each of apt, dnf and brew, what follows `install`."""
    own_install: Callable[[], Commands] | None = None
    """Commands that install it in the user's folders, used where `packages` did not help."""
    read_version: Callable[[Path], str] | None = None
    not_needed: Callable[[], str] = lambda: ""
    """Why this machine can do without it, if it can."""

    def require(self) -> Path:
        if program := self.find():
            return program
        ways = self.installs()
        by_hand = f", or `{as_shell(ways[0])}`" if ways else ""
        raise Problem(
            f"{self.name} is not installed. It {self.purpose}.",
            f"Run `opsconsole doctor --fix`{by_hand}.",
        )

    def version(self) -> str | None:
        """The first line of `--version`; None when it is missing or does not run."""
        if not (program := self.find()):
            return None
        try:
            if self.read_version:
                return self.read_version(program)
            output = subprocess.run(
                [program, "--version"], capture_output=True, text=True, timeout=30, check=True
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return (output.stdout or output.stderr).strip().partition("\n")[0]

    def installs(self) -> list[Commands]:
        """The ways to install it on this machine, in the order to try them."""
        manager = package_manager()
        ways = []
        if manager and manager in self.packages:
            ways.append(system_install(manager, self.packages[manager]))
        if self.own_install:
            ways.append(self.own_install())
        return ways


def on_path(name: str, folder: str | None = None) -> Path | None:
    """The program of this name on PATH, or in `folder`."""
    found = shutil.which(name, path=folder)
    return Path(found) if found else None


def package_manager() -> str | None:
    return next((name for name, program in MANAGERS.items() if shutil.which(program)), None)


def system_install(manager: str, packages: str) -> Commands:
    if manager == "brew":
        return [["brew", "install", *packages.split()]]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if manager == "dnf":
        return [[*sudo, "dnf", "install", "-y", *packages.split()]]
    quietly = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-q"]
    return [
        [*sudo, "apt-get", "update", "-q"],
        [*sudo, *quietly, "--no-install-recommends", *packages.split()],
    ]


def as_shell(commands: Commands) -> str:
    return " && ".join(map(shlex.join, commands))
