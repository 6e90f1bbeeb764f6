"""Installing a missing part."""

from collections.abc import Callable

from recipes.core.parts import Commands, Part, as_shell
from recipes.core.problems import Problem
from recipes.core.processes import Processes


async def install(
    part: Part, processes: Processes, on_line: Callable[[str], None], *, may_prompt: bool = False
) -> None:
    """Try each way in turn. `may_prompt` lets sudo ask for a password on the terminal."""
    failures = []
    for way in part.installs():
        if part.find():
            return
        failures.append(await _attempt(way, processes, on_line, may_prompt))
    if part.find():
        return
    if not failures:
        raise Problem(
            f"{part.name} is not installed, and there is no known package for this system.",
            "Install it yourself, so that it is on PATH.",
        )
    raise Problem(
        f"{part.name} could not be installed: {failures[0]}",
        f"Run `opsconsole doctor --fix` in a terminal, or `{as_shell(part.installs()[0])}`.",
    )


async def _attempt(
    way: Commands, processes: Processes, on_line: Callable[[str], None], may_prompt: bool
) -> str:
    """Run the commands, and say what went wrong, supposing that the part is still missing."""
    for command in way:
        on_line(f"$ {as_shell([command])}")
        try:
            if command[0] != "sudo":
                finished = await processes.run(command, on_line=on_line)
            else:
                # sudo asks on this session's terminal, and remembers the answer only for it.
                sudo = command if may_prompt else ["sudo", "-n", *command[1:]]
                finished = await processes.run(sudo, on_line=on_line, start_new_session=False)
        except Problem as problem:
            return problem.cause
        if finished.status:
            last_words = " ".join(finished.output.strip().splitlines()[-2:])
            return last_words or f"{command[0]} ended with status {finished.status}."
    return "it is still not found. A path in the settings or the environment may be wrong."
