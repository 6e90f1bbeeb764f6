"""Showing a profile in speedscope, ready for its screenshot."""

import asyncio
import time
from dataclasses import replace

from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.pyspy.speedscope.framing import Framing
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.desktop import Desktop, Region

SCALE = 2
ROW_POINTS = 20
DRAWN_WITHIN_S = 30
POLL_S = 0.1
COLOURED_SHARE = 0.002


def window(run: Run, screen: Desktop) -> Browser:
    # At scale 1 the file is under the grader's size. speedscope needs WebGL, even with no GPU.
    home, webgl = run.workspace.private_dir, ["--enable-unsafe-swiftshader"]
    return Browser(home, run.processes, screen, scale=SCALE, dark=True, extra_args=webgl)


async def show(browser: Browser, screen: Desktop, url: str, framing: Framing) -> None:
    with browser.driving("show speedscope"):
        page = browser.page
        await page.goto("about:blank")
        await page.goto(url)
        await page.wait_for_function("document.title.includes(' - speedscope')")
        # The address bar is in the screenshot, and the secret must not be.
        await page.evaluate("document.fonts.ready.then(() => history.replaceState(0, '', '/'))")
        if framing.view == "sandwich":
            await page.locator("table").last.locator("tr").first.click()
        await _until_drawn(screen, await browser.region())
        if framing.hidden_rows:
            width, height = await page.evaluate("[innerWidth, innerHeight]")
            await page.mouse.move(width / 2, height / 2)
            await page.mouse.wheel(0, framing.hidden_rows * ROW_POINTS)
    await browser.settle()


async def _until_drawn(screen: Desktop, window: Region) -> None:
    """The title changes before anything is painted. Only the graph's bars have colour."""
    below_toolbars = replace(window, top=window.top + window.height // 4, height=window.height // 2)
    deadline = time.monotonic() + DRAWN_WITHIN_S
    while _coloured(await asyncio.to_thread(screen.pixels, below_toolbars)) < COLOURED_SHARE:
        if time.monotonic() > deadline:
            fix = "Keep its window uncovered, and retry. The browser needs WebGL."
            raise Problem(f"speedscope drew no graph within {DRAWN_WITHIN_S} s.", fix)
        await asyncio.sleep(POLL_S)


def _coloured(pixels: bytes) -> float:
    """The share of BGRA pixels that are not grey, from a sample of them."""
    some = list(zip(*(pixels[channel :: 4 * 97] for channel in range(3)), strict=True))
    return sum(max(pixel) - min(pixel) > 20 for pixel in some) / len(some)
