"""A workspace as one self-contained HTML page."""

import base64
import io
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

import assets
from recipes.core.engine.recipe import Job, Recipe
from recipes.core.grading.results import OcrReader, Results
from recipes.core.grading.scorecard import SYMBOLS
from recipes.core.system.problems import BadInput
from recipes.core.system.redaction import redact
from recipes.core.system.text import printable
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.timeline import timeline
from recipes.core.workspace.workspace import Workspace
from recipes.review.export.markdown import rendered
from recipes.review.export.template import ExportTemplate
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.runner import listed, verify
from recipes.tools.capture import images
from recipes.tools.capture.ocr import Ocr

IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".webp")
MAX_SCREENSHOTS = 60
MAX_REPORTS = 5
MAX_STEP_RUNS = 500
MAX_REPORT_LENGTH = 200_000
MAX_IMAGE_SIDE = 2560


PLAIN_PAGE = ExportTemplate(assets.path("templates/page.html"), lambda evidence: {})


class EmbeddedImage(NamedTuple):
    name: str
    anchor: str
    size: tuple[int, int]
    address: Markup


class ContainedResults(Results):
    """A link to a file elsewhere is not followed: the page would leak that file."""

    def _is_inside(self, name: str) -> bool:
        try:
            return self.path(name).resolve().is_relative_to(self.workspace.results.resolve())
        except (OSError, RuntimeError):
            return False

    def data(self, name: str) -> bytes | None:
        return super().data(name) if self._is_inside(name) else None


def page(job: Job, reader: OcrReader | None = None) -> str:
    reader = reader or Ocr()
    audit = verify(job, reader)
    card = job.recipe.grade(Results(job.workspace, reader), job.verdicts)
    evidence = Evidence(ContainedResults(job.workspace, reader))
    image_names = [name for name in audit.origins if name.lower().endswith(IMAGE_TYPES)]
    documents = [name for name in audit.origins if name.lower().endswith(".md")]
    screenshots = _screenshots(evidence, image_names[:MAX_SCREENSHOTS])
    anchors = {Path(each.name).name: each.anchor for each in screenshots}
    texts = {name: text for name in documents[:MAX_REPORTS] if (text := evidence.text(name))}
    shown = {*texts, *(each.name for each in screenshots)}
    left_out = [name for name in (*image_names, *documents) if name not in shown]
    left_out += [f"the end of {name}" for name in texts if len(texts[name]) > MAX_REPORT_LENGTH]
    template = resolve_name(job.recipe.export) if job.recipe.export else PLAIN_PAGE
    return render(
        template.file,
        job.recipe,
        job.workspace,
        template.facts(evidence),
        card=card,
        audit=audit,
        pictures=screenshots,
        reports={name: rendered(text[:MAX_REPORT_LENGTH], anchors) for name, text in texts.items()},
        left_out=listed(left_out, 10),
    )


def render(
    file: Path, recipe: Recipe, workspace: Workspace, more: Mapping[str, Any] = {}, **facts: Any
) -> str:
    """Fill a template that extends page.html, adding what every page shows."""
    entries = Journal(workspace).entries()
    step_runs = timeline(entries)
    return _template(file).render(
        {**more, **facts},
        recipe=recipe,
        folder=workspace.root.name,
        step_runs=step_runs[-MAX_STEP_RUNS:],
        earlier=max(0, len(step_runs) - MAX_STEP_RUNS),
        titles={step.id: step.title for step in (*recipe.steps, *recipe.unlisted_steps)},
        tools={name: each for entry in entries for name, each in entry.tools.items()},
        symbols=SYMBOLS,
        made=datetime.now(UTC),
        version=version("opsconsole"),
        style=Markup(assets.text("templates/page.css")),
    )


def _template(file: Path) -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([assets.path("templates"), file.parent]),
        autoescape=True,
        finalize=_redacted,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template(file.name)


def _redacted(value: object) -> object:
    """Remove secrets and control characters from every value that the page prints."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return redact(printable(value))
    return value


def _screenshots(evidence: Evidence, names: list[str]) -> list[EmbeddedImage]:
    files = [evidence.data(name) or b"" for name in names]
    with ThreadPoolExecutor(2) as pool:
        embedded = zip(names, pool.map(embed_image, files), strict=True)
        return [
            EmbeddedImage(name, f"picture-{n}", *e) for n, (name, e) in enumerate(embedded, 1) if e
        ]


def embed_image(data: bytes) -> tuple[tuple[int, int], Markup] | None:
    """The size and a lossless data URL. Metadata is dropped, since it can hold anything."""
    try:
        image = images.pixels(data)
    except BadInput:
        return None
    image.info.clear()
    image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    image.save(file := io.BytesIO(), "WEBP", lossless=True, method=1, quality=20)
    encoded = base64.b64encode(file.getvalue()).decode()
    return image.size, Markup(f"data:image/webp;base64,{encoded}")
