"""Offering to install a missing part at the step that needs it."""

import asyncio

from recipes.core.engine.questions import Consent
from recipes.core.engine.run import Run
from recipes.core.system.dependencies import Dependency, as_shell
from recipes.tools.install.installer import install


async def ensure_installed(run: Run, *parts: Dependency) -> None:
    for part in parts:
        if part.find():
            continue
        if ways := part.installs():
            prompt = f"{part.name} is not installed. It {part.purpose}. Install it with this?"
            if await run.ask(Consent(f"{prompt}\n\n{as_shell(ways[0])}", "Install")):
                run.status(f"Installing {part.name}")
                await install(part, run.processes, run.say)
        part.require()


async def versions(*parts: Dependency) -> dict[str, str]:
    """For the journal."""
    found = await asyncio.gather(*(asyncio.to_thread(part.version) for part in parts))
    return {part.name: version for part, version in zip(parts, found, strict=True) if version}
