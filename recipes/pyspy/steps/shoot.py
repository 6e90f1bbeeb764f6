"""Photograph the profile in the real speedscope."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator

from recipes.core.problems import Problem
from recipes.core.run import Run
from recipes.pyspy import deliverables as task
from recipes.pyspy import hotspots
from recipes.pyspy.parts import NPM, SPEEDSCOPE, SPEEDSCOPE_VERSION
from recipes.pyspy.speedscope import stage
from recipes.pyspy.speedscope.camera import DarkCamera
from recipes.pyspy.speedscope.framing import frame
from recipes.pyspy.speedscope.server import Speedscope
from recipes.tools.browser import Browser
from recipes.tools.capture import Shot, desktop, grab_command
from recipes.tools.desktop import Region
from recipes.tools.needs import need, versions
from recipes.tools.parts import CHROMIUM, DRIVER, TESSERACT

MUST_SHOW = "speedscope in the dark theme, with the names of the three hot functions readable."


async def perform(run: Run) -> None:
    profile = await hotspots.recorded_profile(run)
    framing = await asyncio.to_thread(frame, profile)
    await need(run, *[NPM] * (not SPEEDSCOPE.find()), SPEEDSCOPE, TESSERACT)

    async def serve() -> Speedscope:
        server = await run.services.get("speedscope", lambda: Speedscope(SPEEDSCOPE.require()))
        server.framing = framing
        return server

    @contextlib.asynccontextmanager
    async def scene(staged: bool) -> AsyncIterator[Region]:
        fresh = not run.services.running("browser")
        browser = await _browser(run)
        try:
            if staged or fresh:
                await stage.show(browser, await desktop(run), (await serve()).url, framing)
        except Problem:  # a retry starts from a fresh window
            await run.services.stop("browser")
            raise
        yield await browser.region()

    await serve()
    shot = Shot(task.PICTURE, MUST_SHOW, scene, task.PICTURE_BYTES)
    try:
        await DarkCamera(run, [shot], framing.words).shoot()
    finally:
        await run.services.stop("browser")


def shell(run: Run) -> str:
    view = "speedscope" if shutil.which("speedscope") else f"npx speedscope@{SPEEDSCOPE_VERSION}"
    return f"{view} results/{task.PROFILE}\n{grab_command(run)}"


async def _browser(run: Run) -> Browser:
    if not run.services.running("browser"):
        await need(run, CHROMIUM, DRIVER)
        run.status("Opening speedscope")
        tools = await versions(SPEEDSCOPE, CHROMIUM)
        run.record("ran", command="speedscope in Chromium", tools=tools)
    screen = await desktop(run)
    return await run.services.get("browser", lambda: stage.window(run, screen))
