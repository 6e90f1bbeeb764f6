"""`opsconsole doctor`: which outside programs are here, and how to get the rest."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from console.terminal import consent, json_option, print_json, yes_option
from recipes.core.parts import MANAGERS, Part, as_shell, package_manager, system_install
from recipes.core.problems import Problem
from recipes.core.processes import Processes
from recipes.postgres.parts import PSQL, SERVER
from recipes.postgres.pgadmin.part import PGADMIN
from recipes.pyspy.parts import NPM, PY_SPY, SPEEDSCOPE
from recipes.tools.desktop import has_desktop
from recipes.tools.installer import install
from recipes.tools.parts import CHROMIUM, DRIVER, TESSERACT, XVFB

PARTS = (SERVER, PSQL, CHROMIUM, DRIVER, XVFB, TESSERACT, PGADMIN, PY_SPY, NPM, SPEEDSCOPE)


@dataclass(frozen=True)
class Report:
    part: Part
    path: Path | None
    version: str | None
    spared: str
    """Why this machine can do without it."""

    @property
    def needed(self) -> bool:
        return not self.spared

    @property
    def lacking(self) -> bool:
        return self.needed and self.version is None

    @property
    def commands(self) -> dict[str, str]:
        """How to install it, this machine's ways first."""
        here = package_manager()
        ways = {
            manager: as_shell(system_install(manager, self.part.packages[manager]))
            for manager in MANAGERS
            if manager in self.part.packages
        }
        first = {here: ways[here]} if here and here in ways else {}
        own = {"any": as_shell(self.part.own_install())} if self.part.own_install else {}
        return first | own | ways

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.part.name,
            "found": self.version is not None,
            "needed": self.needed,
            "version": self.version,
            "path": str(self.path) if self.path else None,
            "install": self.commands,
        }


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Install what is missing, after asking.")
@yes_option
@json_option
def command(fix: bool, yes: bool, as_json: bool) -> int:
    """Check the outside programs, and install those that are missing.

    Exits with 1 while a needed one is missing or does not run.

    \b
    Examples:
      opsconsole doctor
      opsconsole doctor --fix
      opsconsole doctor --fix --yes --json
    """
    reports = _examine()
    missing = [report.part for report in reports if report.lacking and not report.path]
    if fix and missing and _agreed(missing, yes):
        _install(missing)
        reports = _examine()
    ready = not any(report.lacking for report in reports)
    if as_json:
        print_json({"ready": ready, "parts": [report.as_json() for report in reports]})
    else:
        for report in reports:
            _show(report)
        if any(report.lacking and not report.path for report in reports) and not fix:
            click.echo("\n`opsconsole doctor --fix` installs what is missing.")
    return 0 if ready else 1


def _examine() -> list[Report]:
    def examine(part: Part) -> Report:
        return Report(part, part.find(), part.version(), _spared(part))

    with ThreadPoolExecutor() as pool:
        return list(pool.map(examine, PARTS))


def _spared(part: Part) -> str:
    if part is XVFB and has_desktop():
        return "this desktop is used"
    return "speedscope is here" if part is NPM and SPEEDSCOPE.find() else ""


def _agreed(missing: list[Part], yes: bool) -> bool:
    for part in missing:
        if not yes and (ways := part.installs()):
            click.echo(f"{part.name}: {as_shell(ways[0])}", err=True)
    return consent(f"Install {', '.join(part.name for part in missing)}?", yes)


def _install(missing: list[Part]) -> None:
    def say(line: str) -> None:
        click.echo(line, err=True)

    with tempfile.TemporaryDirectory() as folder:
        processes = Processes(Path(folder) / "processes.json")
        try:
            for part in missing:
                try:
                    asyncio.run(install(part, processes, say, may_prompt=True))
                except Problem as problem:  # the other parts may still be had
                    say(f"opsconsole: {problem.cause}")
        finally:
            processes.stop_all()


def _show(report: Report) -> None:
    name = report.part.name.ljust(max(len(part.name) for part in PARTS))
    if report.version is not None:
        click.echo(f"{click.style('✓', fg='green')} {name}  {report.version}")
    elif not report.needed:
        click.echo(f"- {name}  not needed: {report.spared}")
    else:
        state = f"{report.path} does not run" if report.path else "missing"
        click.echo(f"{click.style('✗', fg='red')} {name}  {state}. It {report.part.purpose}.")
        for manager, line in report.commands.items():
            click.echo(f"    {manager + ':':5} {line}")
