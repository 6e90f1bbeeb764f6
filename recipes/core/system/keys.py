"""The table of key bindings in assets/keys.txt, and the user's rebindings of them."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import assets
from recipes.core.system import paths, settings
from recipes.core.system.problems import BadInput


class Key(NamedTuple):
    owner: str
    id: str
    keys: str
    action: str
    label: str
    flags: str
    tooltip: str


@cache
def table() -> list[Key]:
    rows, owner = [], ""
    for line in assets.text("keys.txt").splitlines():
        if line.startswith("["):
            owner = line.strip("[]")
        elif line and not line.startswith("#"):
            rows.append(Key(owner, *(cell.strip() for cell in line.split("|"))))
    return rows


@cache
def defaults() -> dict[str, str]:
    return {key.id: key.keys for key in table()}


@cache
def rebindings(file: Path) -> dict[str, str]:
    """The keys that the settings file gives, by id. They are read once, like the app's keymap."""
    return dict(_flattened(settings.section("keys"), file))


def key_name(id: str) -> str:
    """The key to name in a message, after the user's rebinding."""
    keys = defaults()[id]
    with contextlib.suppress(BadInput):  # bad settings are reported where they are needed
        keys = rebindings(paths.settings_file()).get(id, keys)
    return keys.partition(",")[0].replace("escape", "esc")


def mistakes(rebound: Mapping[str, str]) -> Iterator[str]:
    """Describe each id that is not in the table, and each binding that lost its key."""
    from difflib import get_close_matches

    usual = {id: set(keys.split(",")) for id, keys in defaults().items()}
    now = usual | {id: set(keys.split(",")) for id, keys in rebound.items()}
    for id in rebound:
        if id not in usual:
            guess = "".join(f" Did you mean {each}?" for each in get_close_matches(id, usual, 1))
            yield f"no key is named {id}.{guess}"
            continue
        for other in usual:
            same_screen = other.partition(".")[0] in (id.partition(".")[0], "app")
            if same_screen and now[id] & now[other] and not usual[id] & usual[other]:
                yield f"{other} has lost its key to {id}."


def _flattened(given: Mapping[str, Any], file: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads `step.copy = "y"` as a table within a table."""
    for name, value in given.items():
        if isinstance(value, dict):
            yield from _flattened(value, file, f"{prefix}{name}.")
        elif isinstance(value, str) and all(key.strip() for key in value.split(",")):
            yield prefix + name, value.replace(" ", "")
        else:
            raise BadInput(
                f"In {file}, keys.{prefix}{name} is not a key.",
                'Write it as "y", "ctrl+y" or "y,f5".',
            )
