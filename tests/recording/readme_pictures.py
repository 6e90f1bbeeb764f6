"""Record the README's pictures from the real console: python -m tests.recording.readme_pictures

It does the Postgres recipe on the sample, by keys. Waits are left out of the animation.
"""

import asyncio
import io
import re
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.recipe import RECIPE
from recipes.tools.capture.dependencies import CHROMIUM
from tests.benchmarks.scratch import scratch
from tests.conftest import ROOT
from tests.support.driving import answer, console, press, until

PICTURES = ROOT / "docs/pictures"
SIZE = (140, 34)
FRAME_MS = 1800
GIF_WIDTH = 1200


async def record(job):
    """The animation's frames, and the still, as SVG."""
    frames = []
    async with console(job, SIZE) as pilot:
        pilot.app.screen.query_one("#shell").styles.visibility = "hidden"  # this machine's paths

        async def keep():
            await asyncio.sleep(1)
            frames.append(pilot.app.export_screenshot())

        async def shoot(then):
            await press(pilot, "enter", "Must show")
            await answer(pilot, "a", "Observing")
            await keep()
            await until(pilot, then)

        await until(pilot, "Score 0.00")
        await keep()
        for number in (2, 3, 4, 5):
            await press(pilot, "enter", f"Step {number} of 10")
        await keep()
        await shoot("Step 6 of 10")
        await press(pilot, "enter", "Which node takes")
        await keep()
        for query in ("Q1", "Q2", "Q3", "Q4", "Q5"):
            for level in (1, 2, 3, 4, 5):
                await answer(pilot, "ctrl+g", f"Hint {level} of 5")
            await answer(pilot, "enter", "enter accepts")
            if query == "Q2":
                await pilot.press("home")
                await keep()
                still = frames[-1]
            await answer(pilot, "enter", "Step 7 of 10" if query == "Q5" else f"✓ {query}")
        await press(pilot, "enter", "Step 8 of 10")
        await press(pilot, "enter", "× faster")
        await keep()
        await answer(pilot, "enter", "Step 9 of 10")
        await shoot("Step 10 of 10")
        await press(pilot, "enter", "What do the dashboards show")
        await answer(pilot, "ctrl+g", "transactions")
        await keep()
        await answer(pilot, "ctrl+s", "Score 0.60")
        await keep()
        await press(pilot, "S", "Core deliverables")
        await keep()
    return frames, still


def photograph(drawings):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM.require())
        page = browser.new_page(viewport={"width": 1700, "height": 1000}, offline=True)
        for drawing in drawings:
            drawing = re.sub(r"@font-face {.*?}", "", drawing, flags=re.S)
            page.set_content(drawing.replace("Fira Code", "DejaVu Sans Mono"))
            yield Image.open(io.BytesIO(page.locator("svg").screenshot(omit_background=True)))


def main():
    with scratch() as folder:
        frames, still = asyncio.run(record(Job(RECIPE, Workspace.at(folder / "work"))))
    assert not any(Path(folder).name in frame for frame in frames), "a path is in view"
    first, *images = photograph([still, *frames])
    PICTURES.mkdir(exist_ok=True)
    first.save(PICTURES / "console.png", optimize=True)
    for image in images:
        image.thumbnail((GIF_WIDTH, GIF_WIDTH), Image.Resampling.LANCZOS)
    head, *rest = (
        image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE) for image in images
    )
    head.save(PICTURES / "tour.gif", save_all=True, append_images=rest, duration=FRAME_MS, loop=0)


if __name__ == "__main__":
    main()
