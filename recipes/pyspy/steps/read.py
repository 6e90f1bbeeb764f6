"""Read the profile as a flame graph, and pick the three hotspots."""

from recipes.core.engine.run import Run
from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.hotspots import picks


async def perform(run: Run) -> None:
    await picks.pick(run, await picks.recorded_profile(run))


def shell(run: Run) -> str:
    return f"opsconsole flame results/{PROFILE}"
