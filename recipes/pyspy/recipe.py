"""The flame graph investigation, from starting the program to stopping it."""

from typing import Any

from recipes.core.engine.recipe import Flag, Recipe, Step, guides
from recipes.pyspy.deliverables import PROFILE, PROGRAM, REPORT, SCREENSHOT, SCRIPT
from recipes.pyspy.recording import target
from recipes.pyspy.steps import progress

GUIDES = guides("pyspy")
RECORDING = ("start", "record")


def _step(id: str, title: str, output: str = "", **more: Any) -> Step:
    if output:
        more["outputs"] = lambda _: (output,)
    return Step(id, title, GUIDES[id], f"recipes.pyspy.steps.{id}", **more)


RECIPE = Recipe(
    name="pyspy",
    title="Python hotspots",
    summary="Sample a slow program, and read its three hotspots off a flame graph.",
    time_limit_s=1800,
    inputs=(PROGRAM, SCRIPT),
    services=("program", "speedscope"),
    own_inputs=target.take_options,
    rubric="recipes.pyspy.rubric.table:RUBRIC",
    task_ids=("ops_task_1_pyspy_flamegraph",),
    flags=(
        Flag("--command", "profile this in place of `bash run.sh`.", str, "TEXT"),
        Flag("--pid", "attach to this process, and leave it running.", int, "PID", (1, 2**31 - 1)),
        Flag(
            "--record-for",
            "stop recording after this long, even if the order is not settled (120).",
            int,
            "SECONDS",
            (1, 3600),
        ),
        Flag("--idle", "count the time that threads wait, too.", bool),
        Flag("--gil", "count only the thread that holds the GIL.", bool),
    ),
    programs="recipes.pyspy.dependencies:PROGRAMS",
    verifier="recipes.pyspy.verify.checks:VERIFIER",
    export="recipes.pyspy.export:TEMPLATE",
    demo="recipes.pyspy.demo.scenarios:DEMO",
    practice="recipes.pyspy.practice.topics:PRACTICE",
    screens="console.tui.screens.pyspy.body:PyspyBody",
    steps=(
        _step("start", "Start the program", tally=progress.started),
        _step("record", "Record", PROFILE, tally=progress.recorded),
        _step("read", "Read the graph", tally=progress.read, after=RECORDING),
        _step("shoot", "Take the screenshot", SCREENSHOT, after=RECORDING),
        _step("report", "Write the report", REPORT, after=RECORDING),
        _step("stop", "Stop the program", tally=progress.stopped),
        _step("fix", "Try a fix", tally=progress.fixed, optional=True),
    ),
)
