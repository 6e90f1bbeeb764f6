"""The optional TOML settings file."""

import os
from typing import Any

from recipes.core.system import paths
from recipes.core.system.files import MB, read_text, unix_line_ends
from recipes.core.system.problems import BadInput

VERSION = 1
OFF = ("0", "false", "no", "off")
ON = ("1", "true", "yes", "on")


def section(name: str) -> dict[str, Any]:
    """One table of the settings file, such as `keys`; empty when there is none."""
    path = paths.settings_file()
    if not path.exists():
        return {}
    import tomllib

    try:
        settings = _lower_names(tomllib.loads(unix_line_ends(read_text(path, MB))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}.", "Correct or remove it.") from error
    if settings.get("version", VERSION) not in (VERSION, str(VERSION)):
        raise BadInput(f"{path} is for another opsconsole.", f"This one reads version {VERSION}.")
    table = settings.get(name, {})
    if not isinstance(table, dict):
        raise BadInput(f"In {path}, `{name}` must be a table.", f"Write it as [{name}].")
    return _lower_names(table)


def _lower_names(table: dict[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in table.items()}


def switch(variable: str, table: str, name: str, *, default: bool) -> bool:
    """An on/off setting. The environment variable, if it is set, overrides the file."""
    if given := os.environ.get(variable, "").strip().lower():
        return given not in OFF
    value = section(table).get(name, default)
    if (word := str(value).strip().lower()) not in (*ON, *OFF):
        cause = f"In {paths.settings_file()}, {table}.{name} can't be {value!r}."
        raise BadInput(cause, "Write true or false.")
    return word in ON
