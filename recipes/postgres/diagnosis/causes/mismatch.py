"""Why an index's key can't serve a term that tests the key's column."""

import re

from postgast import pg_query_pb2 as pb

from recipes.postgres.diagnosis.causes.case import Case
from recipes.postgres.diagnosis.evidence.definition import IndexKey
from recipes.postgres.diagnosis.evidence.terms import Term, shown, stand_in
from recipes.postgres.diagnosis.evidence.usage import has_call
from recipes.postgres.diagnosis.model import Cause, Finding
from recipes.postgres.sql.expressions import last_name, to_sql, uncast

PATTERNS = ("LIKE", "ILIKE", "~", "~*", "^@", "LIKE ANY", "ILIKE ANY")
NEGATIONS = ("<>", "NOT", "NOT IN", "NOT LIKE", "NOT ILIKE", "!~", "!~*", "IS DISTINCT FROM")
COMPARISONS = ("=", "<", "<=", ">", ">=")
JSON_PATHS = ("->", "->>", "#>", "#>>")
METHODS = {"btree": "A b-tree", "gin": "A GIN index", "gist": "A GiST index"}
TYPE_NAMES = {"int2": "smallint", "int4": "integer", "int8": "bigint", "float8": "double precision"}
ONE_COLLATION = "Think of using one collation in both."
TRIGRAMS = "Think of a kind of index that holds pieces of the text: see the pg_trgm extension."


async def mismatch(case: Case, key: IndexKey, term: Term) -> Finding:
    if not term.side:
        return Finding(
            Cause.UNKNOWN,
            f"{term.shown} compares values of the same row, so there is no one value to look up.",
            "Think of indexing the result of the comparison, or only the rows that pass it.",
        )
    difference = await value_mismatch(case, key, term.side, term.shown)
    if term.operator in PATTERNS and case.index.method == "btree":
        prefix = f"({to_sql(term.side)}) text_pattern_ops"
        has_prefix = await case.probe.serves(prefix, term.probe_sql)
        # Without a fixed start, a b-tree on the right expression would be no better.
        return difference if difference and has_prefix else _pattern(key, term, has_prefix)
    path = last_name(uncast(term.side).a_expr.name)
    if difference and case.index.method == "gin" and path in JSON_PATHS:
        return Finding(
            Cause.OPERATOR,
            f"A GIN index on {key.shown} serves containment, such as @>, and not the {path} in "
            f"{term.shown}.",
            "Think of asking by containment, or of indexing the one value that is taken out.",
        )
    return difference or await _other_value(case, key, term) or await _operator(case, key, term)


async def value_mismatch(case: Case, key: IndexKey, value: pb.Node, where: str) -> Finding | None:
    """How the value that the query uses differs from the one in the index, if it does."""
    if await case.probe.is_same(key.node, value):
        return None
    if value.HasField("collate_clause"):
        return await value_mismatch(case, key, value.collate_clause.arg, where)
    if await case.probe.is_same(uncast(key.node), uncast(value)):
        if not value.HasField("type_cast"):
            text = f"The index holds {to_sql(key.node)}, but {where} uses the value uncast."
            return Finding(Cause.CAST, text, "Think of which type the query compares.")
        return _cast(value, where)
    return Finding(
        Cause.EXPRESSION,
        f"The query uses {shown(value)}, but the index holds {key.shown}. An index serves only "
        "the very expression that it was built on.",
        "Think of making the two the same: change what the index holds, or what the query tests.",
    )


def _cast(value: pb.Node, where: str) -> Finding:
    target = last_name(value.type_cast.type_name.names)
    return Finding(
        Cause.CAST,
        f"For {where}, every row's {shown(uncast(value))} is first cast to "
        f"{TYPE_NAMES.get(target, target)}, and the index holds the values before that cast.",
        "Think of giving the other side the column's own type, so that the column stands "
        "bare. Postgres adds a cast by itself when the two types differ.",
    )


def _pattern(key: IndexKey, term: Term, has_prefix: bool) -> Finding:
    if has_prefix:
        return Finding(
            Cause.PATTERN,
            f"{term.shown} has a fixed start, but the index sorts {key.shown} by a language's "
            "collation, in which the values with one prefix need not lie together.",
            "Think of an operator class, or a collation, that compares byte by byte.",
        )
    pattern = uncast(term.value).a_const.sval.sval if term.value else ""
    start = r"[^%_]" if "LIKE" in term.operator else r"\^\w"
    if not pattern:
        why = "has no single pattern that is known when it is planned"
    elif term.operator in ("ILIKE", "~*") and re.match(start, pattern):
        return Finding(
            Cause.PATTERN,
            f"{term.shown} ignores case, so its matches lie in no one range of a b-tree.",
            f"Think of folding the case in both the query and the index. {TRIGRAMS}",
        )
    else:
        why = "can match after any first letter"
    text = f"{term.shown} {why}, and a b-tree finds text only by its beginning."
    return Finding(Cause.PATTERN, text, TRIGRAMS)


async def _other_value(case: Case, key: IndexKey, term: Term) -> Finding | None:
    """The index has the value and the operator, so the fault is in what it is compared with."""
    if not (term.side and term.value and term.operator in COMPARISONS):
        return None

    async def serves(side: pb.Node) -> bool:
        plain = f"({to_sql(side)}) {term.operator} {stand_in(side)}"
        return await case.probe.serves(key.sql, plain, case.index.method)

    if not await serves(term.side):
        # A cast that keeps the bytes, as from citext to text, still changes the operator.
        return _cast(term.side, term.shown) if await serves(uncast(term.side)) else None
    if term.value.HasField("collate_clause"):
        text = f"{term.shown} compares in another collation than the index does."
        return Finding(Cause.PATTERN, text, ONE_COLLATION)
    if term.sql and not has_call(term.value):
        text = f"The other side of {term.shown} has a type that this index can't be searched by."
        return Finding(Cause.CAST, text, "Think of giving it the column's own type.")
    return Finding(
        Cause.UNKNOWN,
        f"Postgres can't take the other side of {term.shown} as one value to look up: it may "
        "differ from row to row, as a volatile function or a correlated subquery does.",
        "Think of working that value out once, before the scan.",
    )


async def _operator(case: Case, key: IndexKey, term: Term) -> Finding:
    plain, index = f"({to_sql(key.node)})", case.index
    if key.collation and await case.probe.serves(
        f"{plain} {key.opclass}", term.probe_sql, index.method
    ):
        return Finding(
            Cause.PATTERN,
            f"The index compares {key.shown} in the collation {key.collation}, and {term.shown} "
            "compares in another.",
            ONE_COLLATION,
        )
    what = f"This {index.kind} index"
    if key.opclass:
        what += f", with the operator class {key.opclass},"
    text = f"{what} can't serve the {term.operator or 'test'} in {term.shown}."
    if term.operator in NEGATIONS:
        next_step = "An index finds what equals or lies in a range. Think of which rows are wanted."
        return Finding(Cause.OPERATOR, text, next_step)
    for method, name in METHODS.items():
        if await case.probe.serves(plain, term.probe_sql, method):
            same = method == index.method
            text += f" {'The default operator class' if same else name} can."
            return Finding(Cause.OPERATOR, text, "Think of which operators each kind serves.")
    next_step = "Think of another way to write the test, with an operator that an index serves."
    return Finding(Cause.OPERATOR, text, TRIGRAMS if term.operator in PATTERNS else next_step)
