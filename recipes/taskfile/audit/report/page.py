"""An audit as one self-contained HTML page."""

import contextlib
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import jinja2
from markupsafe import Markup

import assets
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable
from recipes.taskfile.audit.findings import MEANINGS, TaskAudit
from recipes.taskfile.audit.report import summary
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.grading.scores import shown
from recipes.taskfile.reading.reader import read_task

MAX_TEXT_LENGTH = 1200
MAX_FILES = 4


def audit_page(audits: Sequence[TaskAudit], title: str) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.from_string(assets.text("templates/audit.html")).render(
        title=title,
        audits=audits,
        summary=summary,
        meanings=MEANINGS,
        shown=shown,
        code_lines=_code_lines,
        changes=_changes,
        style=Markup(assets.text("templates/page.css")),
        made=datetime.now(UTC),
        version=version("opsconsole"),
    )


def _code_lines(audit: TaskAudit) -> dict[int, str]:
    with contextlib.suppress(BadInput):
        if audit.findings and (grader := read_task(audit.file).grader):
            return dict(enumerate(grader.text.split("\n"), grader.line))
    return {}


def _changes(variation: Variation) -> list[tuple[str, str]]:
    """What the work has in each file that it changes."""
    texts = {name: data.decode(errors="replace") for name, data in variation.written.items()}
    found = [(name, text or "(empty)") for name, text in texts.items()][:MAX_FILES]
    found += [(name, "(removed)") for name in variation.removed[:MAX_FILES]]
    found += [("the reply", variation.reply)] if variation.reply else []
    return [
        (name, text if len(text) <= MAX_TEXT_LENGTH else text[:MAX_TEXT_LENGTH] + "…")
        for name, text in found
    ]
