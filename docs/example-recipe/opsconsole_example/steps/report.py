"""Ask for a one-line finding, and save it as the report."""

from recipes.api import Line, Problem, Run


async def perform(run: Run) -> None:
    picked = run.workspace.results / "slowest.txt"
    if not picked.is_file():
        raise Problem("No endpoint has been picked yet.", "Run the second step.")
    default = f"{picked.read_text(errors='replace').strip()} is the slowest endpoint."
    finding = await run.ask(Line("What did you find?", default))
    run.save({"report.md": f"# For {run.options.get('team') or 'the team'}\n\n{finding}\n"})
