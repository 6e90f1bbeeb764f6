"""Ask the operator which endpoint is the slowest."""

from opsconsole_example.timings import mean_times
from recipes.api import Choice, Option, Problem, Run


async def perform(run: Run) -> None:
    table = run.workspace.results / "means.txt"
    means = mean_times(table.read_text(errors="replace")) if table.is_file() else {}
    if not means:
        raise Problem("There are no timings yet.", "Run the first step.")
    # A hands-free run takes the first option.
    paths = sorted(means, key=lambda path: -means[path])
    options = tuple(Option(path, path, f"{means[path]:.1f} ms") for path in paths)
    run.save({"slowest.txt": await run.ask(Choice("Which endpoint is the slowest?", options))})
