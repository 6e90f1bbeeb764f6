"""EXPLAIN (FORMAT JSON)."""

import json
import re
from collections.abc import Iterator
from typing import Any

from recipes.postgres.plans.formats.errors import (
    check_limits,
    check_parts,
    not_a_plan,
    too_deep,
    truncated,
)
from recipes.postgres.plans.model import Node, Plan

OPENING = re.compile(r"^ *+(?:\[\s*+){0,3}(?:\{\s*+(?:\"|\Z)|\[\s*+\Z)", re.MULTILINE)
START = re.compile(r"\s*+(?:\[\s*+[\[{]|\[\s*+\Z|\{)")
LINE = re.compile(r'\n *+(?:"(?:Plan|Node Type)" *:|\[*+\{ *+".*"Node Type")')
FIGURES = ("Actual Total Time", "Actual Rows", "Actual Loops", "Plan Rows", "Total Cost")
# What is left of a number, a word or an escape that was cut in two, and psql's row count.
STUB = re.compile(r"[\w.+\\-]{0,8}\s*+(?:\(\d+ \w+\)\s*+)?")
OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+\\?', re.DOTALL)


def is_json(text: str) -> bool:
    return bool(START.match(text) or LINE.search(text))


def json_plans(text: str) -> Iterator[Plan]:
    """Each plan in the text, whatever stands before, between and after them."""
    check_parts(text.count("{") + text.count("["), "lists and objects")
    at, found = 0, False
    while opening := OPENING.search(text, at):
        value, at = _decode(text, opening.start() + len(opening[0]) - len(opening[0].lstrip()))
        while isinstance(value, list) and len(value) == 1:
            value = value[0]
        for fields in value if isinstance(value, list) else [value]:
            if isinstance(fields, dict) and ("Plan" in fields or "Node Type" in fields):
                found = True
                yield _plan(fields)
    if not found and '"Node Type"' in text:
        raise truncated("its beginning is missing")
    if not found and re.match(r"\s*+(?:\[\s*+){4}", text):
        _decode(text.lstrip(), 0)  # raises the error for nesting that is too deep


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        if STUB.fullmatch(text, error.pos) or OPEN_STRING.fullmatch(text, error.pos):
            raise truncated("its JSON ends before it is complete") from None
        raise not_a_plan(f"Its JSON is damaged at line {error.lineno}: {error.msg}.") from None
    except ValueError:
        raise not_a_plan("Its JSON has a number that is too long.") from None


def _plan(fields: dict[str, Any]) -> Plan:
    if "Plan" not in fields:
        fields = {"Plan": fields}
    root = _node(fields.pop("Plan"))
    if root.word("Parent Relationship") and "Execution Time" not in fields:
        raise truncated("its top node is missing")
    pending = [(root, 1)]
    while pending:
        node, depth = pending.pop()
        check_limits(depth, 0)
        below = node.details.pop("Plans", [])
        if not isinstance(below, list):
            raise not_a_plan(f'"Plans" of a {node.node_type!r} node is not a list.')
        node.children = [_node(child) for child in below]
        pending += [(child, depth + 1) for child in node.children]
    if "Total Runtime" in fields:  # its name before Postgres 9.4
        fields.setdefault("Execution Time", fields.pop("Total Runtime"))
    return Plan(root, fields)


def _node(fields: object) -> Node:
    if not isinstance(fields, dict) or not isinstance(fields.get("Node Type"), str):
        raise not_a_plan('A node of the plan has no "Node Type".')
    for key in FIGURES:
        if isinstance(fields.get(key), str):
            raise not_a_plan(f'"{key}" is text ({fields[key][:20]!r}), where EXPLAIN has a number.')
    return Node(fields)
