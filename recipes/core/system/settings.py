"""The optional TOML settings file."""

import os
from typing import Any

from recipes.core.system import paths
from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput

VERSION = 1


def section(name: str) -> dict[str, Any]:
    """One table of the settings file, such as `keys`; empty when there is none."""
    path = paths.settings_file()
    if not path.exists():
        return {}
    import tomllib

    try:
        settings = tomllib.loads(read_text(path, MB))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}.", "Correct or remove it.") from error
    if settings.get("version", VERSION) != VERSION:
        raise BadInput(f"{path} is for another opsconsole.", f"This one reads version {VERSION}.")
    table = settings.get(name, {})
    if not isinstance(table, dict):
        raise BadInput(f"In {path}, `{name}` must be a table.", f"Write it as [{name}].")
    return table


def switch(variable: str, table: str, name: str, *, default: bool) -> bool:
    """An on/off setting. The environment variable, if it is set, overrides the file."""
    if given := os.environ.get(variable, "").strip().lower():
        return given not in ("0", "false", "no", "off")
    return bool(section(table).get(name, default))
