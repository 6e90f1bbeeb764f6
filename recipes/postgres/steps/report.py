"""Write the comparison report."""

from recipes.core.engine.questions import Prose
from recipes.core.engine.run import Run
from recipes.core.system.files import MB, read_text
from recipes.core.system.keys import key_name
from recipes.postgres import deliverables as task
from recipes.postgres.steps.support import report_text
from recipes.postgres.steps.support.comparison import Comparison
from recipes.postgres.steps.support.load import Window


async def perform(run: Run) -> None:
    comparison = Comparison.of(run.workspace)
    before, after = (
        Window(**noted) if (noted := run.recall(f"window-{when}")) else None
        for when in ("before", "after")
    )
    measured = report_text.generated_analysis(before, after)
    path = run.workspace.results / task.REPORT
    earlier = report_text.analysis_in(read_text(path, MB)) if path.exists() else ""
    if earlier == run.recall("reading").get("text"):
        earlier = ""  # built from figures that may since have changed
    question = Prose(
        "dashboard-reading",
        "What do the dashboards show, before (view 06) and after (view 10)? "
        "The table and the node changes are added for you."
        + report_text.rate_summary(before, after),
        earlier,
        measured,
    )

    def save(analysis: str) -> None:
        from_figures = analysis.strip() == measured
        if from_figures:
            run.note("reading", {"text": measured})
        text = report_text.compose(comparison, analysis, run.artifacts.names())
        run.save({task.REPORT: text}, "hint" if from_figures and not run.hands_free else None)

    await run.ask_and_save(question, save)
    if not run.hands_free:
        run.say(f"{key_name('postgres.debrief')} opens the debrief.")


def shell(run: Run) -> str:
    return f"${{EDITOR:-vi}} results/{task.REPORT}"
