"""What a recipe adds to the exported page."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from recipes.review.verify.evidence import Evidence


class ExportTemplate(NamedTuple):
    file: Path
    """A Jinja template that extends page.html."""
    facts: Callable[[Evidence], Mapping[str, Any]]
    """The variables that it uses."""
