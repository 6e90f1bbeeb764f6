"""The `LLM Judge Rubric` section: weighted criteria, each with described levels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

HEADING = re.compile(r"#{3,6}\s+(.+)|\*\*((?:criterion|[标標][准準])\s*\d+.*)\*\*\s*$", re.I)
LABEL = re.compile(
    r"^(?:criterion|(?:评分|評分)?[标標][准準]|[准準][则則])?\s*\d+\s*[:：.)]\s*", re.I
)
WEIGHT = re.compile(r"[(（][^()（）\d]{0,20}(\d{1,4}(?:\.\d+)?)\s*([%％]?)[^()（）]{0,12}[)）]")
LEVEL = re.compile(
    r"[-*|\s]*(?:score|分[数數]|得分|[评評]分)?[\s:：]*([01](?:\.\d+)?)(?:\s*[-–]\s*[01]\.\d+)?"
    r"\s*分?\**\s*(?:[(（][^)）]*[)）])?\**\s*[:：|—–]\**\s*(.*)",
    re.I,
)


@dataclass(frozen=True)
class Level:
    score: float
    text: str


@dataclass(frozen=True)
class RubricCriterion:
    name: str
    weight: float
    """Its share of the judge's score. The shares add up to 1."""
    levels: tuple[Level, ...] = ()
    """Highest first."""


def parse_rubric(text: str) -> tuple[RubricCriterion, ...]:
    """Text with no headings is one criterion."""
    sections: list[tuple[str, list[str]]] = []
    fenced = False
    for line in text.splitlines():
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (heading := HEADING.match(line)):
            sections.append((heading[1] or heading[2], []))
        elif sections:
            sections[-1][1].append(line)
    found = [_criterion(title, lines) for title, lines in sections]
    found = [each for each in found if each.weight] or [e for e in found if e.levels] or found
    if text.strip() and not found:
        found = [RubricCriterion("The rubric as a whole", 1, _levels(text.splitlines()))]
    return with_shares(found)


def with_shares(criteria: Sequence[RubricCriterion]) -> tuple[RubricCriterion, ...]:
    """The same criteria with weights that add up to 1, and are equal if none has one."""
    total = sum(each.weight for each in criteria)
    return tuple(
        replace(each, weight=each.weight / total if total else 1 / len(criteria))
        for each in criteria
    )


def _criterion(title: str, lines: list[str]) -> RubricCriterion:
    weight = 0.0
    if found := list(WEIGHT.finditer(title)):
        weight = float(found[-1][1])
        title = title[: found[-1].start()] + title[found[-1].end() :]
    return RubricCriterion(LABEL.sub("", title.strip(" *#")).strip(" *"), weight, _levels(lines))


def _levels(lines: list[str]) -> tuple[Level, ...]:
    levels: list[Level] = []
    continues = False
    for line in lines:
        if (level := LEVEL.match(line)) and float(level[1]) <= 1:
            levels.append(Level(float(level[1]), level[2].strip(" |")))
            continues = True
        elif not line.strip() or line.startswith("---"):
            continues = continues and levels[-1].text.endswith((":", "："))
        elif continues:
            levels[-1] = replace(levels[-1], text=f"{levels[-1].text} {line.strip()}".strip())
    return tuple(sorted(levels, key=lambda level: -level.score))
