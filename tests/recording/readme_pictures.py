"""Record the README's pictures from the real console.

python -m tests.recording.readme_pictures [NAME...]
"""

import asyncio
import io
import itertools
import json
import re
import subprocess
import sys

from PIL import Image
from playwright.sync_api import sync_playwright

from console.tui.screens.advise import AdviseScreen
from console.tui.screens.demo.opening import demo_screen
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.advisor.advice import Options
from recipes.postgres.recipe import RECIPE
from recipes.postgres.server.dependencies import PSQL
from recipes.postgres.sql.workload import read_queries
from recipes.tools.capture.dependencies import CHROMIUM
from tests.benchmarks.scratch import finished_run, private_server, scratch
from tests.conftest import ROOT
from tests.recording.demo_runs import PRIVATE
from tests.support.driving import answer, console, press, text, until

PICTURES = ROOT / "docs/pictures"
RENTALS = ROOT / "tests/workloads/rentals"
SIZE = (140, 34)
PATIENCE_S = 600


async def drawn(pilot):
    """The screen as SVG, once it has stopped changing."""
    before = None
    while before != (before := text(pilot).splitlines()[1:]):  # the top line has a clock
        await asyncio.sleep(1)
    assert not PRIVATE.search(text(pilot)), f"a path is in view:\n{text(pilot)}"
    return pilot.app.export_screenshot()


def run_before(step, root):
    """The demo's recorded run, as it stood when that step was about to start."""
    workspace = Workspace.at(finished_run(root))
    journal = workspace.state_dir / "journal.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    earlier = list(itertools.takewhile(lambda line: json.loads(line)["step"] != step, lines))
    journal.write_text("".join(earlier))
    written = {name for line in earlier for name in json.loads(line).get("files", ())}
    for file in list(workspace.results.rglob("*.*")):
        if file.relative_to(workspace.results).as_posix() not in written:
            file.unlink()
    return workspace


async def solve(folder):
    async with console(Job(RECIPE, run_before("bottlenecks", folder / "work")), SIZE) as pilot:
        pilot.app.screen.query_one("#shell").styles.visibility = "hidden"  # this machine's paths
        await until(pilot, "Step 6 of 10")
        await pilot.press("enter")
        await until(pilot, "Which node takes", PATIENCE_S)
        await answer(pilot, "]", "units sold")
        await answer(pilot, "end enter", "Why is")
        await pilot.press("end", "up")
        await until(pilot, lambda: "Reading screenshots" not in text(pilot), PATIENCE_S)
        await until(pilot, "● pgAdmin", PATIENCE_S)
        return await drawn(pilot)


async def demo(folder):
    async with console(
        None, SIZE, lambda _, cleanup: demo_screen("postgres", None, cleanup)
    ) as pilot:
        await until(pilot, "Score 0.00")
        await press(pilot, "enter " * 13, "Score 0.")
        return await drawn(pilot)


async def advise(folder):
    async with private_server(folder) as dsn:
        load = [PSQL.require(), dsn, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", RENTALS / "schema.sql"]
        subprocess.run(load, check=True, capture_output=True)
        queries = read_queries(RENTALS / "queries.sql")[:10]
        screen = AdviseScreen(dsn, "rentals", queries, Options(), agreed=True)
        async with console(None, SIZE, lambda *_: screen) as pilot:
            await until(pilot, "The database is as it was", PATIENCE_S)
            await pilot.press("w")
            return await drawn(pilot)


SCENES = {"solve": solve, "demo": demo, "advise": advise}


def photograph(drawings):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM.require())
        page = browser.new_page(viewport={"width": 1700, "height": 1000}, offline=True)
        for drawing in drawings:
            drawing = re.sub(r"@font-face {.*?}", "", drawing, flags=re.S)
            page.set_content(drawing.replace("Fira Code", "DejaVu Sans Mono"))
            yield Image.open(io.BytesIO(page.locator("svg").screenshot(omit_background=True)))


def main(names):
    PICTURES.mkdir(exist_ok=True)
    for name in names or SCENES:
        with scratch() as folder:
            drawing = asyncio.run(SCENES[name](folder))
        (image,) = photograph([drawing])
        image.save(PICTURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:])
