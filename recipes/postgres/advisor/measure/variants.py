"""Checking a set of indexes on a query's other values: what suits one value can harm another."""

import math
from dataclasses import replace

from recipes.postgres.advisor.measure.query_state import QueryState, is_harm_to_variant
from recipes.postgres.advisor.measure.session import Session, Statement
from recipes.postgres.advisor.measure.timing import elapsed
from recipes.postgres.sql.workload import Variant

WEIGHT = 0.25  # of a variant's gain, beside its query's
ROUNDS = 3


def statement_of(state: QueryState, variant: Variant) -> Statement:
    return replace(state.statement, sql=variant.sql, unbound=0)


def state_of(state: QueryState, variant: Variant) -> QueryState:
    """The variant as a query of its own, for the search to keep from harm."""
    query = replace(state.query, sql=variant.sql, parameters=0, values=variant.values, variants=())
    statement = statement_of(state, variant)
    return QueryState(query, statement, True, variant=variant, weight=WEIGHT * state.weight)


async def is_slower(trial: Session, control: Session, statement: Statement, seconds: float) -> bool:
    """Whether it is slower with the trial indexes. Without them, it runs only for as long."""
    after_ms = before_ms = math.inf
    for _ in range(ROUNDS):
        after = await trial.run(statement, seconds)
        after_ms = min(after_ms, elapsed(after) if after else seconds * 1000)
        if not is_harm_to_variant(after_ms, 0):
            return False
        if before := await control.run(statement, min(seconds, 0.05 + after_ms / 1000)):
            before_ms = min(before_ms, elapsed(before))
        if not is_harm_to_variant(after_ms, before_ms):
            return False
        if not after:
            break
    return True
