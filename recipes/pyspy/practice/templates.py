"""The exercises in assets/exercises/pyspy, filled in with a seed's names, numbers and data."""

import json
import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Any

import assets
from recipes.review.practice.model import LEVELS, Topic

FOLDER = "exercises/pyspy"
LIBRARY = "directory"
FILLERS = 2
NUMBERS = {"owners": (300, 400), "groups": (10, 12), "tags": (3, 4)}
OTHER_ROWS = 90
SYLLABLES = ("ba", "del", "fi", "gor", "ka", "lun", "mo", "ne", "pra", "ri", "sol", "tu", "vin")
TAGS = ("new", "urgent", "repeat", "checked", "manual", "late", "bulk", "gift", "local", "open")


@dataclass(frozen=True)
class Case:
    """One exercise as text, before anything is run."""

    story: str
    background: str
    program: str
    solution: str
    mistake: str
    """A fast program whose output is wrong."""
    hotspot: str
    """The function that the profile should show."""
    data_file: str
    data: str
    other_data: str
    """A fix must be right on this too."""
    libraries: Mapping[str, str]
    """The modules that it can import, by file name."""
    why: str
    how: str
    lesson: str


def topics() -> tuple[Topic, ...]:
    return tuple(_templates())


def make_case(topic: Topic, seed: int) -> Case:
    template, frame = _templates()[topic], _toml("frame")
    chance = random.Random(f"{topic.id} {seed}")
    values = {
        name: chance.choice(word) if isinstance(word, list) else word
        for name, word in chance.choice(_toml("themes")["theme"]).items()
    }
    for name, (low, high) in {**NUMBERS, **template["numbers"]}.items():
        values[name] = chance.randint(low, high)

    def fill(text: str, **more: str) -> str:
        return Template(text).substitute(values, **more)

    def prose(text: str) -> str:
        return " ".join(fill(text).split())

    def edited(code: str, edits: Sequence[Sequence[str]]) -> str:
        for old, new in edits:
            if code.count(fill(old)) != 1:
                raise ValueError(f"{topic.id}: {old!r} is not in its code exactly once")
            code = code.replace(fill(old), fill(new))
        return code

    entries = [template["entry"], *chance.sample(sorted(frame["fillers"]), FILLERS)]
    chance.shuffle(entries)

    def program(code: str, imports: Sequence[str]) -> str:
        sections = (fill(frame["fillers"].get(name, "")) or code for name in entries)
        return fill(
            frame["program"],
            imports="\n".join(f"import {name}" for name in sorted(["json", *imports])),
            sections="\n\n\n".join(section.strip() for section in sections),
            calls="\n".join(f"    print({name}({values['items']}))" for name in entries),
        )

    imports = template.get("imports", [])
    fixed_imports = [*imports, *template.get("fix_imports", [])]
    slow = fill(template["code"])
    fixed = edited(slow, template["fix"])
    records = _records(chance, values, values["rows"])
    paragraphs = fill(frame["background"], example=json.dumps(records[0])).strip()
    background = re.sub(r"(?<!\n)\n(?!\n)", " ", paragraphs)
    libraries = {}
    if LIBRARY in imports:
        source = libraries[f"{LIBRARY}.py"] = fill(assets.text(f"{FOLDER}/{LIBRARY}.py.txt"))
        background += f"\n\nThe library {LIBRARY}.py, which you can't change:\n\n{source}".rstrip()
    return Case(
        story=prose(template["story"]),
        background=background,
        program=program(slow, imports),
        solution=program(fixed, fixed_imports),
        mistake=program(edited(fixed, template["mistake"]), fixed_imports),
        hotspot=fill(template["hotspot"]),
        data_file=f"{values['items']}.json",
        data=json.dumps(records),
        other_data=json.dumps(_records(chance, values | _fewer(values), OTHER_ROWS)),
        libraries=libraries,
        why=prose(template["why"]),
        how=prose(template["how"]),
        lesson=prose(template["lesson"]),
    )


def _fewer(values: Mapping[str, Any]) -> dict[str, Any]:
    return {"owners": max(3, values["owners"] // 10)}


def _records(chance: random.Random, values: Mapping[str, Any], rows: int) -> list[dict[str, Any]]:
    def names(count: int, syllables: int) -> list[str]:
        return ["".join(chance.choices(SYLLABLES, k=syllables)) for _ in range(count)]

    owners = [f"{name[:4]}-{name[4:]}" for name in names(values["owners"], 5)]
    groups = [f"{name}{number}" for number, name in enumerate(names(values["groups"], 2))]
    ids = [f"{values['item'][0]}{number}" for number in chance.sample(range(10**5, 10**6), rows)]
    return [
        {
            "id": id,
            values["owner"]: chance.choice(owners),
            values["group"]: chance.choice(groups),
            values["amount"]: chance.randrange(1, 10_000),
            "tags": " ".join(chance.choices(TAGS, k=values["tags"])),
            "follows": chance.choice(ids),
        }
        for id in ids
    ]


@cache
def _toml(name: str) -> dict[str, Any]:
    return tomllib.loads(assets.text(f"{FOLDER}/{name}.toml"))


@cache
def _templates() -> dict[Topic, dict[str, Any]]:
    """A file is LEVEL/POSITION-ID.toml."""
    found = {}
    for level in LEVELS:
        for file in sorted(assets.path(f"{FOLDER}/{level}").glob("*.toml")):
            template = _toml(f"{level}/{file.stem}")
            found[Topic(file.stem.partition("-")[2], template["title"], level)] = template
    return found
