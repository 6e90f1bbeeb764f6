"""Take the screenshot of the profile in the real speedscope."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator
from functools import partial

from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.pyspy.deliverables import PROFILE, SCREENSHOT, SCREENSHOT_BYTES
from recipes.pyspy.dependencies import NPM, SPEEDSCOPE, SPEEDSCOPE_VERSION
from recipes.pyspy.hotspots import picks
from recipes.pyspy.speedscope import window
from recipes.pyspy.speedscope.framing import frame
from recipes.pyspy.speedscope.screenshot import check_names
from recipes.pyspy.speedscope.server import Speedscope
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.browser_service import open_browser
from recipes.tools.capture.dependencies import CHROMIUM, DRIVER, TESSERACT
from recipes.tools.capture.desktop import Region
from recipes.tools.capture.screenshot_step import (
    ScreenshotSpec,
    ScreenshotTaker,
    desktop,
    grab_command,
)
from recipes.tools.install.on_demand import ensure_installed, versions

MUST_SHOW = "speedscope in the dark theme, with the names of the three hot functions readable."


async def perform(run: Run) -> None:
    profile = await picks.recorded_profile(run)
    framing = await asyncio.to_thread(frame, profile)
    if not SPEEDSCOPE.find():
        await ensure_installed(run, NPM, SPEEDSCOPE)
    await ensure_installed(run, TESSERACT)

    async def serve() -> Speedscope:
        server = await run.services.get("speedscope", lambda: Speedscope(SPEEDSCOPE.require()))
        server.framing = framing
        return server

    @contextlib.asynccontextmanager
    async def prepare(staged: bool) -> AsyncIterator[Region]:
        fresh = not run.services.running("browser")
        browser = await _browser(run)
        try:
            if staged or fresh:
                await window.show(browser, await desktop(run), (await serve()).url, framing)
        except Problem:  # a retry starts from a fresh window
            await run.services.stop("browser")
            raise
        yield await browser.region()

    await serve()
    check = partial(check_names, framing.words)
    spec = ScreenshotSpec(SCREENSHOT, MUST_SHOW, prepare, SCREENSHOT_BYTES, check_text=check)
    try:
        await ScreenshotTaker(run, [spec]).take()
    finally:
        await run.services.stop("browser")


def shell(run: Run) -> str:
    view = "speedscope" if shutil.which("speedscope") else f"npx speedscope@{SPEEDSCOPE_VERSION}"
    return f"{view} results/{PROFILE}\n{grab_command(run)}"


async def _browser(run: Run) -> Browser:
    if not run.services.running("browser"):
        await ensure_installed(run, CHROMIUM, DRIVER)
        run.status("Opening speedscope")
        tools = await versions(SPEEDSCOPE, CHROMIUM)
        run.record("ran", command="speedscope in Chromium", tools=tools)
    screen = await desktop(run)
    return await open_browser(run, lambda: window.window(run, screen))
