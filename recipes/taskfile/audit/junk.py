"""Whether junk that kept a key goes against what the key claims."""

from collections.abc import Mapping
from typing import Any

from recipes.taskfile.audit.claims import BOUND, COUNTING, QUANTITY, TOLERANCE, WHOLE, Claim, Level

SORTS = (
    "empty",
    "hollow",
    "null",
    "nan",
    "nonsense",
    "wrong",
    "stuffed",
    "near",
    "short",
    "extra",
    "flag",
    "scrambled",
)
"""The plainest proof first."""


def breaks_claim(lead: Mapping[str, Any], claim: Claim, prompt: str) -> bool:
    sort = lead["sort"]
    if sort in ("empty", "hollow", "nonsense"):
        if not (claim.is_explicit or lead["reads"]):
            return False  # it behaves as a test of existence, and nothing says that it is more
        if sort == "empty" and claim.level is Level.FORM:
            return claim.rules_out_empty
        if claim.level is Level.MENTION and sort != "nonsense":
            return bool(lead["reads"]) or claim.text.split(": ")[-1] != ""
        return claim.level >= Level.CONTENT
    if sort == "scrambled":
        return claim.level is Level.CORRECT and lead["reads"] and not COUNTING.search(claim.text)
    if sort == "stuffed":
        return claim.level >= Level.CONTENT
    return _wrong_value_breaks(lead, claim, prompt)


def _wrong_value_breaks(lead: Mapping[str, Any], claim: Claim, prompt: str) -> bool:
    sort, is_named = lead["sort"], claim.names(lead["field"], lead["beside"])
    is_correct = claim.level is Level.CORRECT
    if sort == "null":
        return claim.level >= Level.MENTION and not lead["is_filler"]
    if sort == "nan":
        return is_correct
    if sort == "flag":
        return is_correct and is_named
    if claim.level < Level.CONTENT or (BOUND.search(claim.text) and not is_correct):
        return False
    if sort in ("short", "extra"):
        is_complete = is_correct or bool(sort == "short" and WHOLE.search(claim.text))
        return is_complete and bool(lead["depends"])
    if sort == "near" and TOLERANCE.search(f"{claim.text} {prompt}"):
        return False
    if lead["checks_value"]:  # it checks this field, and lets some wrong values of it pass
        return is_correct or (is_named and lead["is_number"])
    checks_another = lead["is_made_up"] and lead["checks_any_value"]
    if is_named:
        is_meant = lead["depends"] or not (lead["field"][0].isdigit() or checks_another)
        return is_correct and bool(is_meant)
    if checks_another:
        return False
    covers_all = (
        WHOLE.search(claim.text)
        and lead["checks_any_value"]
        and lead["is_only_key"]
        and not any(map(claim.names, lead["beside"]))
    )
    is_meant = lead["depends"] or covers_all
    is_meant = is_meant or (claim.names(lead["within"]) and QUANTITY.search(claim.text))
    return is_correct and bool(is_meant and lead["is_number"] and lead["is_sole"])
