"""Record a learner's walk as PNGs: python -m tests.recording.postgres_walk FOLDER [80x24]"""

import asyncio
import shutil
import sys
from pathlib import Path

from tests.benchmarks.scratch import scratch
from tests.recording.readme_pictures import photograph
from tests.support.driving import console
from tests.support.postgres.guided import short_job, walk
from tests.support.postgres.transit_workspace import TRANSIT


async def record(root, size):
    """Each frame as SVG, by its name."""
    frames = {}
    async with console(short_job(root), size) as pilot:

        async def keep(name):
            await pilot.pause()
            frames[f"{len(frames) + 1:02}-{name}"] = pilot.app.export_screenshot()

        await walk(pilot, keep)
    return frames


def main(folder, size="80x24"):
    with scratch() as temporary:
        root = shutil.copytree(TRANSIT, temporary / "work")
        frames = asyncio.run(record(root, tuple(map(int, size.split("x")))))
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, image in zip(frames, photograph(frames.values()), strict=True):
        image.save(Path(folder) / f"{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
