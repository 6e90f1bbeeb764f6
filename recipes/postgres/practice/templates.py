"""The exercises in assets/exercises/postgres, filled in with a seed's names and numbers."""

import random
import tomllib
from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Any

import assets
from recipes.review.practice.model import LEVELS, Topic

FOLDER = "exercises/postgres"
NO_INDEX_HELPS = "No index helps"
ROWS = (60_000, 80_000)


@dataclass(frozen=True)
class Mistake:
    """The tempting wrong answer, and how it must fail."""

    answer: str
    reason: str
    cause: str | None = None


@dataclass(frozen=True)
class Case:
    """One exercise as text, before anything is loaded or measured."""

    topic: Topic
    seed: int
    story: str
    tables: str
    data: str
    other_data: str
    """Different rows for the same tables, on which a rewritten query must be right too."""
    indexes: str
    query: str
    solution: str
    mistake: Mistake
    hints: tuple[str, ...]
    lesson: str
    analyze: bool
    limit_size: bool
    settings: dict[str, str]


def topics() -> tuple[Topic, ...]:
    return tuple(_templates())


def make_case(topic: Topic, seed: int, collation: str) -> Case:
    """`collation` is one of the server's that doesn't sort by bytes."""
    template = _templates()[topic]
    chance = random.Random(f"{topic.id} {seed}")
    theme = chance.choice(tomllib.loads(assets.text(f"{FOLDER}/themes.toml"))["theme"])
    values = {
        name: chance.choice(word) if isinstance(word, list) else word
        for name, word in theme.items()
    }
    for name, (low, high) in {"rows": ROWS, **template.get("numbers", {})}.items():
        values[name] = chance.randint(low, high)
    values["collation"] = collation

    def fill(text: str, **more: int) -> str:
        return Template(text).substitute(values, **more).strip()

    def prose(text: str) -> str:
        return " ".join(fill(text).split())

    def data(salt: int) -> str:
        return f"SELECT setseed({salt / 1e6:f});\n{fill(template['data'], salt=salt)}"

    salt = chance.randrange(1, 999_000)
    return Case(
        topic,
        seed,
        story=prose(template["story"]),
        tables=fill(template["tables"]),
        data=data(salt),
        other_data=data(salt + 17),
        indexes=fill(template["indexes"]),
        query=fill(template["query"]),
        solution=fill(template["solution"]),
        mistake=Mistake(**{key: fill(text) for key, text in template["mistake"].items()}),
        hints=tuple(map(prose, template["hints"])),
        lesson=prose(template["lesson"]),
        analyze=template.get("analyze", True),
        limit_size=template.get("limit_size", False),
        settings=template.get("settings", {}),
    )


@cache
def _templates() -> dict[Topic, dict[str, Any]]:
    """A file is LEVEL/POSITION-ID.toml."""
    found = {}
    for level in LEVELS:
        for file in sorted(assets.path(f"{FOLDER}/{level}").glob("*.toml")):
            template = tomllib.loads(file.read_text(encoding="utf-8"))
            found[Topic(file.stem.partition("-")[2], template["title"], level)] = template
    return found
