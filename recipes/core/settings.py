"""The optional TOML settings file."""

from typing import Any

from recipes.core import places
from recipes.core.files import MB, read_text
from recipes.core.problems import BadInput

VERSION = 1


def section(name: str) -> dict[str, Any]:
    """One table of the settings file, such as `keys`; empty when there is none."""
    path = places.settings_file()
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
