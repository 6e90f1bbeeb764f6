"""Installing a missing dependency."""

import asyncio
import shutil
import subprocess
from collections.abc import Callable

from recipes.core.system.dependencies import Commands, Dependency, as_shell
from recipes.core.system.problems import Problem
from recipes.core.system.processes import Processes

STDERR = 2
OnLine = Callable[[str], None]


async def install(
    dependency: Dependency, processes: Processes, on_line: OnLine, *, may_prompt: bool = False
) -> None:
    """Try each method in turn. `may_prompt` lets sudo ask for a password on the terminal."""
    failures = []
    for method in dependency.installs():
        if dependency.find():
            return
        failures.append(await _attempt(method, processes, on_line, may_prompt))
    if dependency.find():
        return
    if not failures:
        raise Problem(
            f"{dependency.name} is not installed, and there is no known package for this system.",
            "Install it yourself, so that it is on PATH.",
        )
    raise Problem(
        f"{dependency.name} could not be installed: {failures[0]}",
        f"Run `opsconsole doctor --fix` in a terminal, or `{as_shell(dependency.installs()[0])}`.",
    )


async def _attempt(
    method: Commands, processes: Processes, on_line: OnLine, may_prompt: bool
) -> str:
    """Run the commands. Return the reason to report if the dependency is still missing."""
    for command in method:
        on_line(f"$ {as_shell([command])}")
        if command[0] == "sudo" and may_prompt and shutil.which("sudo"):
            # sudo asks on this terminal, from which `processes` would detach it.
            if status := await asyncio.to_thread(subprocess.call, command, stdout=STDERR):
                return f"`{as_shell([command])}` ended with status {status}."
            continue
        unprompted = ["sudo", "-n", *command[1:]] if command[0] == "sudo" else command
        try:
            finished = await processes.run(unprompted, on_line=on_line)
        except Problem as problem:
            return problem.cause
        if finished.status:
            last_lines = " ".join(finished.output.strip().splitlines()[-2:])
            return last_lines or f"{command[0]} ended with status {finished.status}."
    return "it is still not found. A path in the settings or the environment may be wrong."
