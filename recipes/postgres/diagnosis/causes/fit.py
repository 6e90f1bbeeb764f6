"""How well an index fits the query: what it can search by, and what is wrong with its keys."""

from dataclasses import dataclass, field

from recipes.postgres.diagnosis.causes.case import Case, listed
from recipes.postgres.diagnosis.causes.mismatch import mismatch
from recipes.postgres.diagnosis.causes.ordering import keys_in_order, order_mismatch
from recipes.postgres.diagnosis.evidence.definition import IndexKey
from recipes.postgres.diagnosis.evidence.terms import Term
from recipes.postgres.diagnosis.evidence.usage import Order
from recipes.postgres.diagnosis.model import Cause, Finding

COLUMN_ORDER = (
    "Think of the order of the columns: those tested with = go first, then one range or the sort."
)


@dataclass(frozen=True)
class Flaw:
    finding: Finding
    terms: list[Term]  # those that would narrow the search, once it is repaired
    limit: float | None = None  # the rows that would be read, if the repair lets a scan stop early


@dataclass
class Fit:
    bound: list[Term] = field(default_factory=list)  # the terms that narrow the search
    order: Order | None = None  # one that the index gives, whole or in its first keys
    sorts_fully: bool = False
    flaws: list[Flaw] = field(default_factory=list)


async def fit_of(case: Case) -> Fit:
    served = {key: await _served(case, key) for key in case.index.keys}
    fit = Fit(_bound(case, served))
    for term in case.usage.terms:
        if term not in fit.bound and term.columns & case.index.columns:
            await _add_term(case, fit, served, term)
    for order in case.usage.orders:
        given = await keys_in_order(case, order, fit.bound)
        if given and not fit.order:
            fit.order, fit.sorts_fully = order, given == len(order.keys)
        in_keys = any(order.columns & key.columns for key in case.index.keys)
        if fit.bound and (order.is_grouping or not in_keys):
            continue  # the index is there for the search, and holds these columns to be read
        if finding := await order_mismatch(case, order, given):
            fit.flaws.append(Flaw(finding, fit.bound, order.limit))
    return fit


async def _serves(case: Case, key: IndexKey, term: Term) -> bool:
    if not term.columns & key.columns and key.node.HasField("column_ref"):
        return False
    return await case.probe.serves(key.sql, term.probe_sql, case.index.method)


async def _served(case: Case, key: IndexKey) -> list[Term]:
    terms = [term for term in case.usage.terms if await _serves(case, key, term)]
    chosen = case.searched_columns(case.plans.chosen)
    if chosen and not chosen & key.columns:
        # The plan searches the index, and not by this key: its join comes too late to be of use.
        return [term for term in terms if not term.is_join]
    shared = any(each.columns & key.columns for each in case.index.keys if each is not key)
    if (
        not terms
        and not shared
        and key.columns <= chosen | case.searched_columns(case.plans.forced)
    ):
        # A plan's text leaves some things out, such as a COLLATE. What the planner did decides.
        return [term for term in case.usage.terms if term.columns & key.columns and not term.arms]
    return terms


def _bound(case: Case, served: dict[IndexKey, list[Term]]) -> list[Term]:
    """A b-tree is narrowed by its leading equalities and one more key; other kinds by any key."""
    bound = []
    for terms in served.values():
        bound += [term for term in terms if term not in bound]
        if case.index.method == "btree" and not any(term.is_equality for term in terms):
            break
    return bound


async def _add_term(case: Case, fit: Fit, served: dict[IndexKey, list[Term]], term: Term) -> None:
    """Record why a term on one of the index's columns does not narrow the search."""
    keys = [key for key in case.index.keys if key.columns & term.columns]
    if holder := next((key for key in served if term in served[key]), None):
        equal = [each for terms in served.values() for each in terms if each.is_equality]
        terms = list(dict.fromkeys([*equal, *served[holder]]))
        fit.flaws.append(Flaw(_not_leading(case, served, holder), terms))
    elif not keys:
        text = (
            f"{term.shown} tests a column that the index only INCLUDEs. Such a column is stored "
            "beside the keys, but not sorted, so it can't be searched."
        )
        finding = Finding(Cause.NOT_LEADING, text, "Think of which column must be the first key.")
        fit.flaws.append(Flaw(finding, [*fit.bound, term]))
    elif term.arms:
        if problem := await _either(case, term):
            fit.flaws.append(Flaw(problem, [*fit.bound, term]))
        elif not fit.bound:
            fit.bound = [term]
    elif not any([await _serves(case, key, term) for key in keys]):
        fit.flaws.append(Flaw(await mismatch(case, keys[0], term), [*fit.bound, term]))


def _not_leading(case: Case, served: dict[IndexKey, list[Term]], needed: IndexKey) -> Finding:
    gap = next(key for key, terms in served.items() if not any(t.is_equality for t in terms))
    if served[gap]:
        text = (
            f"In {case.index.shown}, the range {listed(served[gap])} comes before "
            f"{listed(served[needed])}. A b-tree is narrowed no further after a range, so all of "
            "that range is read."
        )
    else:
        first = gap is case.index.keys[0]
        text = (
            f"The query searches by {listed(served[needed])}, but {case.index.shown} is sorted by "
            f"{gap.shown} before {needed.shown}, so the matches are spread over "
            f"{'the whole index' if first else 'all that the keys before it leave'}."
        )
        skips = any((n.figure("Index Searches") or 0) > (n.loops or 1) for n in case.nodes)
        if case.nodes and first and not skips:
            text += " Postgres uses it by reading all of it."
    return Finding(Cause.NOT_LEADING, text, COLUMN_ORDER)


async def _either(case: Case, either: Term) -> Finding | None:
    """An OR needs a search for each of its arms, in this index or in another."""
    keys, plans = case.index.keys, (case.plans.chosen, case.plans.forced)
    searched = any(case.searched_columns(plan) for plan in plans)
    shared = searched and any(
        node.node_type == "BitmapOr" and any(n.index_name not in case.names for n in node.children)
        for plan in plans
        for node in plan.nodes
    )
    for arm in either.arms:
        able = [key for key in keys for term in arm if await _serves(case, key, term)]
        if shared or keys[0] in able or (able and case.index.method != "btree"):
            continue
        if able:
            text = (
                f"Each side of an OR is searched by itself, and for {listed(arm)}, "
                f"{able[0].shown} is not first in {case.index.shown}."
            )
            return Finding(Cause.NOT_LEADING, text, "Think of what each side needs by itself.")
        for term in arm:
            if key := next((key for key in keys if key.columns & term.columns), None):
                return await mismatch(case, key, term)
        return Finding(
            Cause.OPERATOR,
            f"The OR in {either.shown} also wants the rows with {listed(arm)}, which this index "
            "can't find, so the table is read anyway.",
            "Think of what each side of the OR needs: Postgres can combine several indexes.",
        )
    return None
