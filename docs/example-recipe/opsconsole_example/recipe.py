"""The recipe that the entry point names. Keep its imports light: `check` loads it."""

from pathlib import Path

from opsconsole_example.rubric import RUBRIC
from recipes.api import Flag, Recipe, Step

RECIPE = Recipe(
    name="example",
    title="Slowest endpoint",
    summary="Time the endpoints in an access log, and name the slowest.",
    time_limit_s=300,
    inputs=("access.txt",),
    sample=Path(__file__).with_name("sample"),
    rubric=RUBRIC,
    flags=(Flag("--team", "the team that the report is addressed to.", metavar="NAME"),),
    programs="opsconsole_example.programs:PROGRAMS",
    verifier="opsconsole_example.verify:VERIFIER",
    steps=(
        Step(
            "measure",
            "Time the endpoints",
            "Each line of access.txt is a path and its milliseconds. Average them with awk.",
            "opsconsole_example.steps.measure",
            outputs=lambda workspace: ["means.txt"],
        ),
        Step(
            "pick",
            "Pick the slowest",
            "Choose the endpoint with the highest mean.",
            "opsconsole_example.steps.pick",
            outputs=lambda workspace: ["slowest.txt"],
            after=("measure",),
        ),
        Step(
            "report",
            "Write the report",
            "Say which endpoint is slow, and how slow.",
            "opsconsole_example.steps.report",
            outputs=lambda workspace: ["report.md"],
            after=("pick",),
        ),
    ),
)
