"""The flame graph investigation, from starting the program to stopping it."""

from typing import Any

from recipes.core.recipe import Recipe, Step, guides
from recipes.pyspy import deliverables as task
from recipes.pyspy import progress, target
from recipes.pyspy.rubric.table import RUBRIC

GUIDES = guides("pyspy")


def _step(id: str, title: str, **more: Any) -> Step:
    return Step(id, title, GUIDES[id], f"recipes.pyspy.steps.{id}", **more)


RECIPE = Recipe(
    name="pyspy",
    title="Python hotspots",
    summary="Sample a slow program, and read its three hotspots off a flame graph.",
    time_limit_s=1800,
    inputs=(task.PROGRAM, task.SCRIPT),
    services=("program", "speedscope"),
    own_inputs=target.take_options,
    rubric=RUBRIC,
    grade=RUBRIC.grade,
    steps=(
        _step("start", "Start the program", tally=progress.started),
        _step("record", "Record", outputs=lambda _: (task.PROFILE,), tally=progress.recorded),
        _step("read", "Read the graph", tally=progress.read, after=("start", "record")),
        _step(
            "shoot",
            "Shoot speedscope",
            outputs=lambda _: (task.PICTURE,),
            after=("start", "record"),
        ),
        _step(
            "report",
            "Write the report",
            outputs=lambda _: (task.REPORT,),
            after=("start", "record"),
        ),
        _step("stop", "Stop the program", tally=progress.stopped),
    ),
)
