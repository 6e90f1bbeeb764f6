"""Offering to install a missing dependency at the step that needs it."""

import asyncio

from recipes.core.engine.questions import Consent
from recipes.core.engine.run import Run
from recipes.core.system.dependencies import Dependency, as_shell
from recipes.tools.install.installer import install


async def ensure_installed(run: Run, *dependencies: Dependency) -> None:
    for dependency in dependencies:
        if dependency.find():
            continue
        if methods := dependency.installs():
            missing = f"{dependency.name} is not installed. It {dependency.purpose}."
            prompt = f"{missing} Install it with this?\n\n{as_shell(methods[0])}"
            if await run.ask(Consent(prompt, "Install")):
                run.status(f"Installing {dependency.name}")
                await install(dependency, run.processes, run.say)
        dependency.require()


async def versions(*dependencies: Dependency) -> dict[str, str]:
    """The version of each, by name, for the journal."""
    found = await asyncio.gather(*(asyncio.to_thread(each.version) for each in dependencies))
    pairs = zip(dependencies, found, strict=True)
    return {dependency.name: version for dependency, version in pairs if version}
