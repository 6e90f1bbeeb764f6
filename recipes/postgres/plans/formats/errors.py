"""The limits on a plan, and the errors for input that can't be read as one."""

from recipes.core.system.files import MB
from recipes.core.system.problems import BadInput

SIZE_LIMIT = 32 * MB
DEPTH_LIMIT = 400
NODE_LIMIT = 50_000
PART_LIMIT = 1_000_000
CAPTURE = "psql -XqAt -c 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) …' > plan.json"


def not_a_plan(cause: str = "There is no EXPLAIN plan in it.") -> BadInput:
    return BadInput(cause, f"Save one in JSON or text format, as with: {CAPTURE}")


def truncated(sign: str) -> BadInput:
    return BadInput(
        f"The plan is truncated: {sign}.", f"Copy all of it, or save it with: {CAPTURE}"
    )


def too_deep() -> BadInput:
    return BadInput(f"The plan is nested deeper than the limit of {DEPTH_LIMIT} levels.")


def check_limits(depth: int, nodes: int) -> None:
    if depth > DEPTH_LIMIT:
        raise too_deep()
    if nodes > NODE_LIMIT:
        raise BadInput(f"The plan has more than the limit of {NODE_LIMIT:,} nodes.")


def check_parts(count: int, parts: str) -> None:
    """Refuse a plan with too many parts: each costs time and memory, however small it is."""
    if count > PART_LIMIT:
        raise BadInput(f"The plan has more than the limit of {PART_LIMIT:,} {parts}.")
