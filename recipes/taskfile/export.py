"""A task's prompt, the work, the score and its explanations, as one HTML page."""

from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

import assets
from recipes.core.engine.recipe import Job
from recipes.core.system.files import MB, decode_for_display
from recipes.core.workspace.workspace import Workspace
from recipes.review.export import page as pages
from recipes.review.export.markdown import rendered
from recipes.taskfile.grading import scores
from recipes.taskfile.grading.attempt import Attempt
from recipes.taskfile.grading.task_card import TaskScorecard, share_status
from recipes.taskfile.grading.wanted_files import deliverables
from recipes.taskfile.reading.transcript import summary
from recipes.taskfile.recipe import recipe_of
from recipes.taskfile.workspace.files import is_unchanged, visible_files
from recipes.taskfile.workspace.migration import for_reading
from recipes.taskfile.workspace.sources import find_sources

MAX_FILES = 60
MAX_NAMES = 200
MAX_MESSAGES = 500
MAX_TEXT_LENGTH = 100_000
PICTURE_LIMIT = 32 * MB


class WorkFile(NamedTuple):
    name: str
    anchor: str
    size: int
    text: str = ""
    document: Markup | None = None
    picture: tuple[tuple[int, int], Markup] | None = None
    cut: bool = False


def task_page(job: Job) -> str:
    recipe, workspace = recipe_of(job), job.workspace
    task, transcript = recipe.task, recipe.transcript_in(workspace)
    card = Attempt(task, workspace, transcript, job.verdicts).score().with_answers()
    wanted = deliverables(card)
    inputs = find_sources(task).files
    names = list(visible_files(workspace))
    untouched = {name for name in names if is_unchanged(workspace.root / name, inputs.get(name))}
    first = {name for each in wanted for name in each.matches(workspace)}
    work = sorted((name for name in names if name not in untouched), key=lambda n: n not in first)
    files = [_work_file(workspace, name, at) for at, name in enumerate(work[:MAX_FILES], 1)]
    return pages.render(
        assets.path("templates/task.html"),
        job.recipe,
        for_reading(workspace),
        card=card,
        task=task,
        prompts=[rendered(each.prompt, {}) for each in task.sessions],
        messages=[(role, text[:MAX_TEXT_LENGTH]) for role, text in summary(transcript)][
            :MAX_MESSAGES
        ],
        wanted=[(each, each.is_in(workspace)) for each in wanted],
        files=files,
        anchors={each.name: each.anchor for each in files},
        left_out=work[MAX_FILES:],
        untouched=sorted(untouched),
        most_names=MAX_NAMES,
        source_lines=_source_lines(card),
        shown=scores.shown,
        share_status=share_status,
    )


def _work_file(workspace: Workspace, name: str, number: int) -> WorkFile:
    path = workspace.root / name
    is_picture = name.lower().endswith(pages.IMAGE_TYPES)
    try:
        file = WorkFile(name, f"file-{number}", path.stat().st_size)
        with path.open("rb") as opened:
            data = opened.read(PICTURE_LIMIT if is_picture else MAX_TEXT_LENGTH)
    except OSError:
        return WorkFile(name, f"file-{number}", 0)
    if is_picture:
        return file._replace(picture=pages.embed_image(data))
    if "\0" in (text := decode_for_display(data)):
        return file
    file = file._replace(text=text, cut=file.size > len(data))
    is_markdown = Path(name).suffix.lower() == ".md"
    return file._replace(document=rendered(text, {})) if is_markdown else file


def _source_lines(card: TaskScorecard) -> dict[int, str]:
    grader = card.task.grader
    lines = enumerate(grader.text.split("\n"), grader.line) if grader else ()
    return {number: text.strip() for number, text in lines}
