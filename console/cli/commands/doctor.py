"""`opsconsole doctor`: which outside programs are here, and how to get the rest."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from console.cli.terminal import consent, json_option, print_json, yes_option
from recipes import registry
from recipes.core.system import dependencies
from recipes.core.system.dependencies import Dependency, as_shell, package_manager
from recipes.core.system.problems import Problem
from recipes.core.system.processes import Processes
from recipes.core.system.text import printable
from recipes.tools.install.installer import install


@dataclass(frozen=True)
class Report:
    program: Dependency
    path: Path | None
    version: str | None
    not_needed: str
    """Why this machine can do without it."""

    @property
    def missing(self) -> bool:
        return not self.not_needed and self.version is None

    @property
    def commands(self) -> dict[str, str]:
        """How to install it, this machine's ways first."""
        here = package_manager()
        packages = self.program.packages
        managers = [manager for manager in dependencies.MANAGERS if manager in packages]
        ways = {m: as_shell(dependencies.system_install(m, packages[m])) for m in managers}
        first = {here: ways[here]} if here and here in ways else {}
        own = {"any": as_shell(self.program.own_install())} if self.program.own_install else {}
        return first | own | ways

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.program.name,
            "found": self.version is not None,
            "needed": not self.not_needed,
            "version": self.version,
            "path": str(self.path) if self.path else None,
            "install": self.commands,
        }


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Install what is missing, after asking.")
@click.option(
    "--apparmor",
    "as_profiles",
    is_flag=True,
    help="Print the AppArmor profiles that Chromium's and bubblewrap's sandboxes need on Ubuntu.",
)
@yes_option
@json_option
def command(fix: bool, as_profiles: bool, yes: bool, as_json: bool) -> int:
    """Check the outside programs, and install those that are missing.

    Exits with 1 while a needed one is missing or does not run.

    \b
    Examples:
      opsconsole doctor
      opsconsole doctor --fix
      opsconsole doctor --fix --yes --json
    """
    if as_profiles:
        click.echo(_apparmor_profiles(), nl=False)
        return 0
    programs, broken = registry.programs()
    reports = _examine(programs)
    missing = [report.program for report in reports if report.missing and not report.path]
    if fix and missing:
        for program in missing:
            if not yes and (ways := program.installs()):
                click.echo(printable(f"{program.name}: {as_shell(ways[0])}"), err=True)
        if consent(f"Install {', '.join(program.name for program in missing)}?", yes):
            _install(missing)
            reports = _examine(programs)
    ready = not any(report.missing for report in reports)
    if as_json:
        parts = [report.as_json() for report in reports]
        print_json({"ready": ready, "parts": parts, "broken_recipes": list(map(str, broken))})
    else:
        for report in reports:
            _show(report, max(len(program.name) for program in programs))
        for problem in broken:
            click.echo(f"{click.style('!', fg='yellow')} {problem}")
        if any(report.missing and not report.path for report in reports) and not fix:
            click.echo("\n`opsconsole doctor --fix` installs what is missing.")
    return 0 if ready else 1


def _examine(programs: list[Dependency]) -> list[Report]:
    def examine(program: Dependency) -> Report:
        return Report(program, program.find(), program.version(), program.not_needed())

    with ThreadPoolExecutor() as pool:
        return list(pool.map(examine, programs))


def _apparmor_profiles() -> str:
    from recipes.tools import apparmor, bubblewrap
    from recipes.tools.capture.dependencies import CHROMIUM

    found = {"chromium": CHROMIUM.find(), "bwrap": bubblewrap.find()}
    return apparmor.profiles({name: path for name, path in found.items() if path})


def _install(missing: list[Dependency]) -> None:
    def say(line: str) -> None:
        click.echo(printable(line), err=True)

    with tempfile.TemporaryDirectory() as folder:
        processes = Processes(Path(folder) / "processes.json")
        try:
            for program in missing:
                try:
                    asyncio.run(install(program, processes, say, may_prompt=True))
                except Problem as problem:  # go on with the other programs
                    say(f"opsconsole: {problem.cause}")
        finally:
            processes.stop_all()


def _show(report: Report, width: int) -> None:
    name = report.program.name.ljust(width)
    if report.version is not None:
        click.echo(f"{click.style('✓', fg='green')} {name}  {printable(report.version)}")
    elif report.not_needed:
        click.echo(f"- {name}  not needed: {printable(report.not_needed)}")
    else:
        state = f"{report.path} does not run" if report.path else "missing"
        cross = click.style("✗", fg="red")
        click.echo(f"{cross} {name}  {printable(state)}. It {report.program.purpose}.")
        for manager, line in report.commands.items():
            click.echo(f"    {manager + ':':5} {printable(line)}")
