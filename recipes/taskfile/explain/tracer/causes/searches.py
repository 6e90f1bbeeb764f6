"""Causes in which something was sought in a text or a collection."""

from __future__ import annotations

import re
from typing import Any

from ..recording.syntax import called
from ..slicing.control import TOOL_EVENTS
from ..slicing.trace import Event
from ..wording.differences import difference, what_it_has, with_hint
from ..wording.near_misses import BOM, REMOVE_BOM, USE_LF, distance, name_hint
from ..wording.patterns import describe_pattern, examples
from ..wording.values import COLLECTIONS, in_order, is_blank, show, shown_list, spoiler
from .absences import about_program, missing_field
from .cause import Asker, Cause, Kind, Search

CASE_HINT = "it is there in another letter case, and the grader minds case"


def tool_call(event: Event, words: list[str]) -> Cause:
    text = "only an agent's own tool calls can earn this"
    if words:
        text += f" (the grader looks in them for {shown_list(words, 'or', 80)})"
    return Cause(Kind.TOOL_CALL, event, f"{text}; give an agent's log with --transcript FILE")


def behind(ask: Asker, text: Event, sought: str) -> list[Cause]:
    """Why there was nothing to search, if there was not."""
    causes = ask.deeper(text, True) if is_blank(text.value) else []
    for run in ask.slicer.provenance.facts("program", text)[-1:]:
        causes = causes or about_program(ask, text, run)
    return [
        cause.extended(f". It looks for {spoiler(sought)}")
        if cause.kind is Kind.NO_REPLY and not cause.text.count(". It looks for")
        else cause
        for cause in causes
    ]


def about_regex(ask: Asker, call: Event, up: bool) -> list[Cause] | None:
    """None if the call is not a regular expression's."""
    given, keywords = ask.slicer.trace.inputs(call), ask.slicer.trace.keywords(call)
    if len(given) < 2 or not isinstance(given[1].value, str):
        return None
    sought, text = given[:2]
    if isinstance(sought.value, re.Pattern):
        pattern, flags = sought.value.pattern, sought.value.flags
    else:
        option = keywords.get("flags") or (given[2] if len(given) > 2 else None)
        pattern, flags = sought.value, option.value if option else 0
    if not isinstance(pattern, str) or not isinstance(flags, int):
        return None
    found = examples(pattern, flags)
    described = describe_pattern(pattern, found)
    where = ask.subjects.text_name(text)
    if not up:
        match = call.value[0] if isinstance(call.value, list) and call.value else call.value
        words = f"{where} contains {show(match)}, which the grader rejects"
        words += f" (it matches /{pattern[:60]}/)"
        return ask.leaf(Kind.CHECK, call, words, found=text)
    if call.truth or (call.truth is None and re.search(pattern, text.value, flags)):
        return []
    if causes := behind(ask, text, described):
        return causes
    method = called(call.node) if called(call.node) in ("match", "fullmatch") else "search"
    if method != "search":
        described += " at its start" if method == "match" else " as its whole text"
    hint = _regex_hint(getattr(re, method), pattern, text.value[:100_000], flags)
    patterns = ((pattern, flags),) if method == "search" else ()
    search = Search(where, (described,), tuple(found), text.value, hint, patterns=patterns)
    return ask.leaf(Kind.SEARCH, call, "", search=search, found=text, wanted=sought)


def _regex_hint(find: Any, pattern: str, text: str, flags: int) -> str:
    if text.startswith(BOM) and find(pattern, text[1:], flags):
        return REMOVE_BOM
    if "\r" in text and find(pattern, text.replace("\r", ""), flags):
        return USE_LF
    if not flags & re.IGNORECASE and text != text.lower():
        return CASE_HINT if find(pattern, text, flags | re.IGNORECASE) else ""
    return ""


def about_substring(
    ask: Asker, event: Event, sought: Event, text: Event, present: bool, edge: str = ""
) -> list[Cause]:
    """`edge` says where in the text it must stand, for startswith() and endswith()."""
    provenance = ask.slicer.provenance
    needles = list(sought.value) if isinstance(sought.value, tuple) else [sought.value]
    if provenance.weight(sought) > provenance.weight(text) and not edge:
        state = "part" if present else "not part"
        words = f"{ask.subjects.name(sought)} is {show(sought.value)}, which is {state} of "
        return ask.leaf(Kind.CHECK, event, words + spoiler(show(text.value)), found=sought)
    where = ask.subjects.text_name(text)
    described = tuple(show(each) + edge for each in needles)
    if present:
        words = f"{where} contains {' or '.join(described)}, which the grader rejects"
        return ask.leaf(Kind.CHECK, event, words, found=text)
    words_sought = [each for each in needles if isinstance(each, str)]
    if TOOL_EVENTS.intersection(words_sought) - {"tool"} and provenance.facts("reply", text):
        return [tool_call(event, [])]
    if causes := behind(ask, text, " or ".join(described)):
        return causes
    content = text.value if isinstance(text.value, str) else text.value.decode(errors="replace")
    hint = _substring_hint(words_sought[0], content, edge) if words_sought else ""
    search = Search(where, described, tuple(words_sought), content, hint, len(needles) > 1)
    return ask.leaf(Kind.SEARCH, event, "", search=search, found=text, wanted=sought)


def _substring_hint(needle: str, text: str, edge: str) -> str:
    if edge:
        return REMOVE_BOM if text.startswith(BOM + needle) else ""
    if "\r" in text and needle in text.replace("\r", ""):
        return USE_LF
    if needle.lower() in text.lower():
        return CASE_HINT
    if needle[:1].isdigit() and needle in text.replace(",", ""):
        return "write the number without thousands separators"
    if "," in needle and needle.replace(",", ";") in text:
        return "the columns are separated by semicolons, so use commas"
    return ""


def about_membership(
    ask: Asker, event: Event, item: Event, container: Event, present: bool
) -> list[Cause]:
    if isinstance(container.value, (str, bytes)):
        return about_substring(ask, event, item, container, present)
    weight, name = ask.slicer.provenance.weight, ask.subjects.name
    items: Any = container.value if isinstance(container.value, (dict, *COLLECTIONS)) else ()
    if isinstance(container.value, range) and not container.value[5:]:
        items = list(container.value)
    if weight(item) > weight(container):
        if is_blank(item.value) and (causes := ask.deeper(item, True)):
            return causes
        text = f"{name(item)} is {show(item.value)}, "
        if present:
            return ask.leaf(Kind.CHECK, event, text + "which the grader rejects", found=item)
        nearest = sorted(in_order(items), key=lambda each: distance(item.value, each))
        choices = shown_list(nearest, "or") or show(container.value)
        text += f"but {spoiler(choices)} is wanted"
        if nearest and (contrast := difference(item.value, nearest[0])):
            text = f"{name(item)} {contrast}"
        elif nearest:
            text += with_hint(name_hint(nearest[0], [item.value]))
        return ask.leaf(Kind.CHECK, event, text, found=item, wanted=container)
    if present:
        text = f"{name(container)} has {show(item.value)}, which the grader rejects"
        return ask.leaf(Kind.CHECK, event, text, found=container)
    if isinstance(container.value, dict):
        return missing_field(ask, event, container, item.value)
    if causes := behind(ask, container, show(item.value)):
        return causes
    search = Search(name(container), (show(item.value),), hint=name_hint(item.value, items))
    if items:
        hint = search.hint or what_it_has(item.value, items)
        search = Search(search.where, search.sought, hint=hint)
    names = (item.value,) if "header" in search.where and isinstance(item.value, str) else ()
    return ask.leaf(
        Kind.SEARCH, event, "", search=search, found=container, wanted=item, names=names
    )
