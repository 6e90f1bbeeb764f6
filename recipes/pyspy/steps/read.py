"""Read the profile as a flame graph, and pick the three hotspots."""

from recipes.core.run import Run
from recipes.pyspy import deliverables as task
from recipes.pyspy import hotspots


async def perform(run: Run) -> None:
    await hotspots.pick(run, await hotspots.recorded_profile(run))


def shell(run: Run) -> str:
    return f"opsconsole flame results/{task.PROFILE}"
