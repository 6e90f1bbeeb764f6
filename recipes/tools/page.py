"""A workspace as one HTML page that needs nothing beside it."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

import assets
from recipes.core.journal import Journal
from recipes.core.problems import BadInput
from recipes.core.recipe import Job
from recipes.core.redaction import redact
from recipes.core.results import Reader, Results
from recipes.core.scorecard import SYMBOLS
from recipes.core.text import printable
from recipes.core.timeline import timeline
from recipes.tools import pictures
from recipes.tools.exhibits import Exhibits
from recipes.tools.ocr import Ocr
from recipes.tools.page_markdown import rendered
from recipes.tools.verifying import listed, module_of, verify

PICTURE_TYPES = (".png", ".jpg", ".jpeg", ".webp")
MOST_PICTURES = 60
MOST_REPORTS = 5
MOST_STINTS = 500
LONGEST_REPORT = 200_000
LONGEST_SIDE = 2560


class Picture(NamedTuple):
    name: str
    anchor: str
    size: tuple[int, int]
    address: Markup


class Inside(Results):
    """A link to a file elsewhere is not followed: the page would carry that file away."""

    def holds(self, name: str) -> bool:
        try:
            return self.path(name).resolve().is_relative_to(self.workspace.results.resolve())
        except (OSError, RuntimeError):
            return False

    def data(self, name: str) -> bytes | None:
        return super().data(name) if self.holds(name) else None


def page(job: Job, reader: Reader | None = None) -> str:
    reader = reader or Ocr()
    audit = verify(job, reader)
    card = job.recipe.grade(Results(job.workspace, reader), job.verdicts)
    exhibits = Exhibits(Inside(job.workspace, reader))
    images = [name for name in audit.origins if name.lower().endswith(PICTURE_TYPES)]
    documents = [name for name in audit.origins if name.lower().endswith(".md")]
    shots = _pictures(exhibits, images[:MOST_PICTURES])
    anchors = {Path(each.name).name: each.anchor for each in shots}
    texts = {name: text for name in documents[:MOST_REPORTS] if (text := exhibits.text(name))}
    shown = {*texts, *(each.name for each in shots)}
    left_out = [name for name in (*images, *documents) if name not in shown]
    left_out += [f"the end of {name}" for name in texts if len(texts[name]) > LONGEST_REPORT]
    entries = Journal(job.workspace).entries()
    stints = timeline(entries)
    own = module_of(job.recipe, "export")
    template = _templates().get_template(f"{job.recipe.name}.html" if own else "page.html")
    return template.render(
        own.facts(exhibits) if own else {},
        recipe=job.recipe,
        folder=job.workspace.root.name,
        card=card,
        audit=audit,
        pictures=shots,
        reports={name: rendered(text[:LONGEST_REPORT], anchors) for name, text in texts.items()},
        left_out=listed(left_out, 10),
        stints=stints[-MOST_STINTS:],
        earlier=max(0, len(stints) - MOST_STINTS),
        titles={step.id: step.title for step in job.recipe.steps},
        tools={name: each for entry in entries for name, each in entry.tools.items()},
        symbols=SYMBOLS,
        made=datetime.now(UTC),
        version=version("opsconsole"),
        style=Markup(assets.text("templates/page.css")),
    )


def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(assets.path("templates")),
        autoescape=True,
        finalize=_fit_to_share,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _fit_to_share(value: object) -> object:
    """Every value passes through here on its way into the page."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return redact(printable(value))
    return value


def _pictures(exhibits: Exhibits, names: list[str]) -> list[Picture]:
    files = [exhibits.data(name) or b"" for name in names]
    with ThreadPoolExecutor(2) as pool:
        embedded = zip(names, pool.map(_embedded, files), strict=True)
        return [Picture(name, f"picture-{n}", *e) for n, (name, e) in enumerate(embedded, 1) if e]


def _embedded(picture: bytes) -> tuple[tuple[int, int], Markup] | None:
    """The pixels alone, without loss: a file's other parts can hold anything."""
    try:
        image = pictures.pixels(picture)
    except BadInput:
        return None
    image.info.clear()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(file := io.BytesIO(), "WEBP", lossless=True, method=1, quality=20)
    return image.size, Markup(
        f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
    )
