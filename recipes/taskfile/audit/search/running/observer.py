"""What the rewritten grader calls. Each method does what the original code did, and notes it."""

from __future__ import annotations

import operator
import os
import re
import sys
from collections.abc import KeysView
from itertools import islice
from typing import Any

from . import rewrite
from .conditions import Conditions
from .files import FileWatch
from .observation import Needle, Observation, Raised
from .rewrite import COLUMNS

MAX_PER_SITE = 60
OPERATORS: dict[str, Any] = {
    "Eq": operator.eq, "NotEq": operator.ne, "Lt": operator.lt, "LtE": operator.le,
    "Gt": operator.gt, "GtE": operator.ge, "Is": operator.is_, "IsNot": operator.is_not,
    "In": lambda item, whole: item in whole, "NotIn": lambda item, whole: item not in whole,
    "Sub": operator.sub, "BitAnd": operator.and_,
}  # fmt: skip
MADE_UP_TEXT = re.compile(r"(?:lorem ?)?7\d{4}")
SETS = (set, frozenset, KeysView)
COLLECTIONS = (list, tuple, dict, *SETS)


class Observer:
    def __init__(self, files: FileWatch) -> None:
        self.files = files
        self.seen, self.conditions = Observation(), Conditions()
        self.equalities: dict[int, set[tuple[type, type]]] = {}
        """The types that each `==` has compared, in all runs."""

    def _count(self, *event: Any) -> bool:
        """False once the event has been noted often enough."""
        count = self.seen.coverage[event] = self.seen.coverage.get(event, 0) + 1
        return count <= MAX_PER_SITE

    def compare(self, site: int, name: str, left: Any, right: Any, of_length: bool) -> Any:
        result = OPERATORS[name](left, right)
        if site == self.conditions.switched:
            return not result
        if type(result) is not bool or not self._count(site, result):
            return result
        if name in ("In", "NotIn"):
            self._membership(site, left, right, result == (name == "In"))
        elif name in ("Eq", "NotEq"):
            self.equalities.setdefault(site, set()).add((type(left), type(right)))
            if result != (name == "Eq"):
                self._differ(site, left, right, of_length)
        elif name not in ("Is", "IsNot"):
            self._differ(site, left, right, of_length)
        return result

    def between(
        self, site: int, first: str, second: str, low: Any, value: Any, high: Any, of_length: bool
    ) -> Any:
        if all(type(each) in (int, float) for each in (low, value, high)) and not of_length:
            is_outside = not min(low, high) <= value <= max(low, high)
            if is_outside and self._count(site, "outside"):
                whole = type(low) is type(high) is int
                self.seen.pairs.append((value, (low + high) // 2 if whole else (low + high) / 2))
        is_above = self.compare(site, first, low, value, of_length)
        return is_above and self.compare(site + 1, second, value, high, of_length)

    def combine(self, site: int, name: str, left: Any, right: Any) -> Any:
        result = OPERATORS[name](left, right)
        if self._count(site):
            self._differ(site, left, right, of_length=False)
        return result

    def item(self, site: int, whole: Any, key: Any) -> Any:
        if isinstance(whole, dict):
            self._field(site, whole, key)
        return whole[key]

    def loop(self, site: int, items: Any) -> Any:
        if type(items) in (list, dict) and items:
            self._count(site, "entered")
        return self._in_order(items)

    def caught(self, site: int) -> None:
        if (error := sys.exc_info()[1]) and len(self.seen.caught) < MAX_PER_SITE:
            self.seen.caught.append(Raised(error))

    def call(self, site: int, name: str, function: Any, /, *given: Any, **named: Any) -> Any:
        owner = getattr(function, "__self__", None)
        if name in rewrite.ORDERED:
            return function(*map(self._in_order, given), **named)
        if name in rewrite.CLOCKS and not named:
            if (moment := self.conditions.clock(name, function, given)) is not None:
                self.seen.varies.add("clock")
                return moment
        elif name == "hash" and function is hash:
            self.seen.varies.add("order")
            return hash(*given) + self.conditions.turn * 7919
        elif name == "pop" and isinstance(owner, set) and self._in_order(owner) is not owner:
            owner.remove(member := self._in_order(owner)[0])
            return member
        elif name in ("get", "pop") and isinstance(owner, dict) and given:
            self._field(site, owner, given[0])
        elif name in rewrite.GLOBS or name in rewrite.FOLDER_TESTS:
            self._listing(site, name, owner, given)
        result = function(*given, **named)
        if given:
            self._called(site, name, owner, given, named, result)
        return result

    def _called(
        self, site: int, name: str, owner: Any, given: Any, named: dict[str, Any], result: Any
    ) -> None:
        if name in rewrite.SEARCHES:
            self._searched(site, name, owner, given, named, result)
        elif name in rewrite.SUBSTRINGS and isinstance(owner, str):
            sought = given[0][0] if isinstance(given[0], tuple) and given[0] else given[0]
            is_found = result if name.endswith("with") else sought in owner
            if self._count(site, bool(is_found)) and not is_found:
                self.seen.needles.append(Needle(site, sought, owner))
        elif name in rewrite.SET_TESTS and isinstance(given[0], COLLECTIONS):
            if self._count(site, bool(result)) and isinstance(owner, SETS):
                self._sets(site, owner, given[0])
        elif name in ("dict", "deepcopy"):
            self.files.note_copy(given[0], result)
        elif name == "isinstance":
            self._count(site, result)
        elif name == "isclose" and self._count(site, result is True) and len(given) > 1:
            self._differ(site, given[0], given[1], of_length=False)

    def _searched(
        self, site: int, name: str, owner: Any, given: Any, named: dict[str, Any], result: Any
    ) -> None:
        if isinstance(owner, re.Pattern):
            pattern, text = owner, given[0]
        elif len(given) > 1 and isinstance(given[0], (str, re.Pattern)) and owner is None:
            pattern, text = re.compile(given[0], *given[2:3], **named), given[1]
        else:
            return
        if isinstance(text, str):
            is_found = bool(pattern.search(text) if name == "finditer" else result)
            if self._count(site, is_found) and not is_found:
                self.seen.needles.append(Needle(site, pattern, text))

    def _listing(self, site: int, name: str, owner: Any, given: Any) -> None:
        parts = [each for each in (owner, *given[:1]) if isinstance(each, (str, os.PathLike))]
        if parts and (path := self.files.relative(os.path.join(*parts))):
            self.seen.sought.setdefault(path, site // COLUMNS)
            if name in rewrite.FOLDER_TESTS:
                self.seen.folders.add(path)

    def _in_order(self, items: Any) -> Any:
        if type(items) not in (set, frozenset) or len(items) < 2:
            return items
        if not isinstance(next(iter(items)), (int, float)):
            self.seen.varies.add("order")
            if self.conditions.turn:
                return self.conditions.ordered(items)
        return items

    def _field(self, site: int, whole: Any, name: Any) -> None:
        place = self.files.place_of(whole)
        if place and isinstance(name, str) and self._count(site, name, name in whole):
            self.seen.fields.setdefault((place, name), (name in whole, site // COLUMNS))
        elif isinstance(whole, dict) and 0 < len(whole) <= MAX_PER_SITE:
            # The grader made it from rows, of which one should start with this name.
            spare = (key for key in whole if isinstance(key, str) and MADE_UP_TEXT.fullmatch(key))
            keys = list(whole) if len(whole) == 1 else list(islice(spare, 1))
            if self._count(site, name in whole) and keys and name not in whole:
                self.seen.pairs.append((keys[0], name))

    def _membership(self, site: int, item: Any, whole: Any, is_member: bool) -> None:
        if isinstance(whole, COLLECTIONS):
            self._field(site, whole, item)
        if is_member:
            return
        if isinstance(whole, str):
            self.seen.needles.append(Needle(site, item, whole))
            if len(whole.split()) == 1 and "lorem" in item:  # the work is sought in the answer
                self.seen.pairs.append((item, whole))
        elif isinstance(whole, COLLECTIONS) and whole:
            self.seen.pairs.append((item, min(list(whole)[:MAX_PER_SITE], key=repr)))
            if isinstance(item, (str, int, float)):
                self.seen.needles.append(Needle(site, str(item), _joined(whole)))

    def _differ(self, site: int, left: Any, right: Any, of_length: bool) -> None:
        if of_length and type(left) is int and type(right) is int:
            self.seen.lengths.append((left, right))
            return
        self.seen.pairs.append((left, right))
        if isinstance(left, COLLECTIONS) and isinstance(right, COLLECTIONS):
            self._sets(site, left, right)

    def _sets(self, site: int, left: Any, right: Any) -> None:
        """Each side may be the names or the words that are wanted of the other."""
        for wanted, found in ((left, right), (right, left)):
            names = [each for each in list(wanted)[:MAX_PER_SITE] if isinstance(each, str)]
            haystack = _joined(found)
            for name in sorted(names):
                self._field(site, found, name)
                if isinstance(wanted, SETS) and name not in found:
                    self.seen.needles.append(Needle(site, name, haystack))


def _joined(collection: Any) -> str:
    return " ".join(each for each in list(collection)[:500] if isinstance(each, str))
