"""Write the report: the picks as the grader's line, and an explanation."""

import asyncio
from functools import partial

from recipes.core.engine.questions import Prose
from recipes.core.engine.run import Run
from recipes.core.system.files import MB, read_text, write_atomically
from recipes.pyspy.deliverables import REPORT
from recipes.pyspy.hotspots import hotspots_line, picks, ranking_source, report_text
from recipes.pyspy.recording import outcome, program

PROMPT = (
    "Under the line, say what you saw in the flame graph: which boxes are widest, how close they "
    "are, and what calls them."
)


async def perform(run: Run) -> None:
    profile = await picks.recorded_profile(run)
    chosen = picks.earlier_picks(run, profile)
    if not chosen or (chosen.by == "autopilot" and not run.hands_free):
        chosen = await picks.pick(run, profile)
    line = hotspots_line.write(chosen.functions)
    measured = await asyncio.to_thread(report_text.from_evidence, profile, chosen.functions)
    review = partial(report_text.review, profile=profile)
    own_words = _earlier_explanation(run)
    decider = chosen.by

    def save(text: str) -> None:
        from_figures = hotspots_line.explanation(text) == hotspots_line.explanation(measured)
        if from_figures:
            run.note("explanation", {"text": hotspots_line.explanation(measured)})
        run.record("decided", decider, detail=ranking_source.decision(text))
        by_hint = from_figures and not run.hands_free
        program.report_if_ended(run)
        saved = outcome.with_failure(text.strip(), run.workspace)
        run.save({REPORT: f"{saved}\n"}, "hint" if by_hint else None)

    if run.hands_free:
        save(text := f"{line}\n\n{own_words or measured}")
    else:
        question = Prose("hotspots", PROMPT, f"{line}\n\n{own_words}", measured, review)
        _update_unsaved_report(run, question, line)
        text = await run.ask_and_save(question, save)
    for warning in review(text):
        run.say(warning, "warning")


def shell(run: Run) -> str:
    return f"# Start it with: {hotspots_line.FORM}\n${{EDITOR:-vi}} results/{REPORT}"


def _earlier_explanation(run: Run) -> str:
    """What a person wrote. A text built from figures is dropped, since they may have changed."""
    path = run.workspace.results / REPORT
    text = outcome.without_failure(read_text(path, MB)) if path.is_file() else ""
    earlier = hotspots_line.explanation(text)
    return "" if earlier == run.recall("explanation").get("text") else earlier


def _update_unsaved_report(run: Run, question: Prose, line: str) -> None:
    """Put the current picks in the unsaved report, and keep its explanation."""
    draft = question.draft(run.workspace)
    if draft.is_file() and run.recall("draft").get("line") != line:
        write_atomically(draft, f"{line}\n\n{hotspots_line.explanation(read_text(draft, MB))}")
    run.note("draft", {"line": line})
