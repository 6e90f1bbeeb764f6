"""Starting the browser for a step."""

import os
from collections.abc import Callable

from recipes.core.engine.questions import Consent
from recipes.core.engine.run import Run
from recipes.core.engine.services import S
from recipes.tools.capture.browser import SANDBOX_VARIABLE, NoSandbox


async def open_browser(run: Run, make: Callable[[], S]) -> S:
    """The service that holds the browser. It goes without a sandbox only with consent."""
    try:
        return await run.services.get("browser", make)
    except NoSandbox as problem:
        prompt = (
            f"{problem.cause} Open it without one, until you quit? It is sent only to pages "
            f"that this machine serves.\n\n{problem.fix}"
        )
        if not await run.ask(Consent(prompt, "Go without a sandbox")):
            raise
    os.environ[SANDBOX_VARIABLE] = "0"
    return await run.services.get("browser", make)
