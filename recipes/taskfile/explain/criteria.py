"""Matches the criteria in a task's prose to its grader's keys, where that is safe."""

import re
from collections.abc import Iterable

from recipes.taskfile.reading.reader import Task

FILLER = frozenset(
    {"a", "an", "and", "are", "as", "at", "be", "by", "for", "has", "have", "in", "is", "it"}
    | {"of", "ok", "on", "or", "score", "the", "to", "was", "with"}
)
# These say that a check passed, not what it checks, so they can't carry a match alone.
VERDICTS = frozenset(
    {"correct", "present", "valid", "found", "identif", "includ", "mention", "check", "match"}
)
SUFFIX = re.compile(r"(?<=\w{3})(ations?|ation|ing|ied|ies|ly|ed|es|e|s|y)$")


def match_criteria(task: Task, keys: Iterable[str]) -> dict[int, tuple[str, ...]]:
    """The keys of each criterion. Criteria and keys with no clear partner are left out."""
    names = [key for key in keys if key != "overall_score"]
    criteria = dict(task.criteria)
    owners = _named(criteria, names)
    for key, criterion in _by_words(criteria, names).items():
        owners.setdefault(key, criterion)
    if _in_the_same_order(list(criteria), names, owners):
        owners = dict(zip(names, criteria, strict=True))
    matched = {id: tuple(key for key in names if owners.get(key) == id) for id in criteria}
    return {id: found for id, found in matched.items() if found}


def _named(criteria: dict[int, str], keys: list[str]) -> dict[str, int]:
    """The keys that exactly one criterion spells out."""
    owners = {}
    for key in keys:
        name = re.escape(key)
        pattern = rf"(?<![\w./]){name}(?!\w|\.\w)" if "_" in key else rf"`{name}`|^\W*{name}\W*:"
        naming = [id for id, text in criteria.items() if re.search(pattern, text)]
        if len(naming) == 1:
            owners[key] = naming[0]
    return owners


def _by_words(criteria: dict[int, str], keys: list[str]) -> dict[str, int]:
    """The pairs in which the key and the criterion are each other's only best match."""
    prose = {id: _stems(text) for id, text in criteria.items()}
    shares = {key: {id: _share(_stems(key), prose[id]) for id in criteria} for key in keys}
    owners = {}
    for key, row in shares.items():
        best = max(row.values(), default=0.0)
        leaders = [id for id, share in row.items() if share == best]
        if best > 0.5 and len(leaders) == 1:
            rivals = [other for other in keys if shares[other][leaders[0]] >= best]
            if rivals == [key]:
                owners[key] = leaders[0]
    return owners


def _share(key: set[str], criterion: set[str]) -> float:
    """How much of the key's name the criterion repeats."""
    if not (key & criterion) - VERDICTS:
        return 0.0
    weights = {stem: 0.25 if stem in VERDICTS else 1.0 for stem in key}
    return sum(weights[stem] for stem in key & criterion) / sum(weights.values())


def _in_the_same_order(ids: list[int], keys: list[str], owners: dict[str, int]) -> bool:
    """Whether the lists are equally long, half are matched, and no match is out of place."""
    if len(ids) != len(keys):
        return False
    if len(keys) == 1:
        return True
    in_place = all(ids[keys.index(key)] == id for key, id in owners.items())
    return in_place and 2 * len(owners) >= len(keys)


def _stems(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    words = re.findall(r"[^\W\d_]+|\d+", spaced)
    return {SUFFIX.sub("", word) for word in words if word not in FILLER}
