"""Reading a plan."""

import json
from pathlib import Path
from typing import Any

from recipes.core.files import MB, read_text
from recipes.core.problems import BadInput
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.timing import attribute_time

SIZE_LIMIT = 32 * MB


def read_plan(path: Path) -> Plan:
    return parse_plan(read_text(path, SIZE_LIMIT))


def _node(fields: dict[str, Any]) -> Node:
    return Node(fields, [_node(child) for child in fields.pop("Plans", [])])


def parse_plan(text: str) -> Plan:
    try:
        fields = json.loads(text)[0]
        root = _node(fields.pop("Plan"))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadInput("This is not an EXPLAIN plan.") from error
    attribute_time(root)
    return Plan(root, fields, text)
