"""Offering to install a missing part at the step that needs it."""

import asyncio

from recipes.core.parts import Part, as_shell
from recipes.core.questions import Consent
from recipes.core.run import Run
from recipes.tools.installer import install


async def need(run: Run, *parts: Part) -> None:
    for part in parts:
        if part.find():
            continue
        if ways := part.installs():
            prompt = f"{part.name} is not installed. It {part.purpose}. Install it with this?"
            if await run.ask(Consent(f"{prompt}\n\n{as_shell(ways[0])}", "Install")):
                run.status(f"Installing {part.name}")
                await install(part, run.processes, run.say)
        part.require()


async def versions(*parts: Part) -> dict[str, str]:
    """For the journal."""
    found = await asyncio.gather(*(asyncio.to_thread(part.version) for part in parts))
    return {part.name: version for part, version in zip(parts, found, strict=True) if version}
