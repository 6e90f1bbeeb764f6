"""Reading a plan in JSON or text format, as people paste it."""

import re
from contextlib import suppress
from pathlib import Path

from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import BadInput
from recipes.postgres.plans.formats.broken_lines import join_broken_lines
from recipes.postgres.plans.formats.errors import (
    SIZE_LIMIT,
    check_limits,
    check_parts,
    not_a_plan,
    truncated,
)
from recipes.postgres.plans.formats.json_format import is_json, json_plans
from recipes.postgres.plans.formats.text_format import text_plans
from recipes.postgres.plans.formats.wrappers import ESCAPE_CODE, slowest_logged, unframe
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.timing import attribute_time

__all__ = ["SIZE_LIMIT", "parse_named", "parse_plan", "read_plan"]

OTHER_FORMATS = {"XML": "<Node-Type>", "YAML": "- Plan:"}


def read_plan(path: Path) -> Plan:
    return parse_named(read_text(path, SIZE_LIMIT), str(path))


def parse_named(text: str, name: str) -> Plan:
    """As `parse_plan`, with the source's name in any error."""
    try:
        return parse_plan(text)
    except BadInput as error:
        raise BadInput(f"{name}: {error.cause}", error.fix) from None


def parse_plan(text: str) -> Plan:
    """The plan in `text`; of several, the slowest."""
    if len(text) > SIZE_LIMIT:
        raise BadInput(f"The plan is larger than the limit of {SIZE_LIMIT // MB} MB.")
    check_parts(max(text.count("\n"), text.count("\r")), "lines")
    clean = ESCAPE_CODE.sub("", text.lstrip("\ufeff"))
    plan = _parse_as_pasted(re.sub(r"\r\r*\n?", "\n", clean).replace("\xa0", " "))
    plan.raw = text
    attribute_time(plan.root)
    return plan


def _parse_as_pasted(text: str) -> Plan:
    joined = join_broken_lines(text)
    if joined and joined.certain:
        return _parse(joined.text)
    try:
        return _parse(text)
    except BadInput:
        if joined:
            with suppress(BadInput):
                return _parse(joined.text)
        raise


def _parse(clean: str) -> Plan:
    logged = slowest_logged(clean)
    framed = logged.text if logged else clean
    check_limits(0, max(framed.count("->  "), framed.count("Node Type")))
    bare = unframe(framed)
    plans = list(json_plans(bare) if is_json(bare) else text_plans(bare))
    if not plans:
        raise _no_plan(framed)
    plan = max(plans, key=lambda plan: plan.execution_time_ms or 0)
    plan.plans_in_source = len(plans)
    if logged:
        plan.details.setdefault("Execution Time", logged.duration_ms)
        plan.plans_in_source = logged.plan_count
    return plan


def _no_plan(text: str) -> BadInput:
    if not text.strip():
        return not_a_plan("It is empty.")
    for name, sign in OTHER_FORMATS.items():
        if sign in text:
            return not_a_plan(f"The plan is in {name} format, which is not read.")
    if error := re.search(r"ERROR: .{1,200}", text):
        return not_a_plan(f"It holds an error in place of a plan: {error[0]!r}.")
    if "QUERY PLAN" in text:
        return truncated("no node follows its heading")
    return not_a_plan()
