"""Gives each query of a workload values to run with, and others to check the advice against."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import median_low

import postgast
from postgast import pg_query_pb2 as pb

from recipes.postgres.advisor.measure.session import Session, Statement, workload_path
from recipes.postgres.advisor.values import guesses
from recipes.postgres.advisor.values.choice import Label, choose, frequencies
from recipes.postgres.advisor.values.comparisons import Comparison, Scope, scopes
from recipes.postgres.advisor.values.parameter_types import Type, typed
from recipes.postgres.advisor.values.sampling import Sampler, sampled_sql
from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import last_name, uncast
from recipes.postgres.sql.parameters import (
    literals,
    parameter_tokens,
    replace_parameters,
    with_values,
)
from recipes.postgres.sql.workload import Query, Variant

# Shares of the time limit, for the queries with parameters and then for those with literals.
PARAMETERS_SHARE, LITERALS_SHARE = 0.2, 0.04
SAMPLE_S, LITERAL_SAMPLE_S = 4, 0.5
MAX_STATES = 12
OTHERS: tuple[Label, ...] = ("common", "rare")


async def with_drawn_values(
    session: Session, queries: Sequence[Query], report: Callable[[str], None] = lambda text: None
) -> list[Query]:
    """Values that the user or a log gave are kept. A query that gets none stays as it was."""
    options = session.options
    found = [
        replace(query, values=tuple(options.values[query.id]), values_from="given")
        if query.id in options.values
        else query
        for query in queries
    ]
    if options.estimate and not options.on_copy:  # it promises to run nothing in the database
        return found
    passes = (
        (True, SAMPLE_S, PARAMETERS_SHARE, _with_parameters),
        (False, LITERAL_SAMPLE_S, LITERALS_SHARE, _with_other_literals),
    )
    for has_parameters, seconds, share, draw in passes:
        sampler = Sampler(session, seconds, time.monotonic() + share * options.time_limit_s)
        for at, query in enumerate(found):
            due = bool(query.parameters) == has_parameters and query.id not in options.baselines
            if not due or query.variants or time.monotonic() > sampler.deadline:
                continue
            if has_parameters:
                report(f"Drawing values for {query.id}")
            with session.ignoring_errors():
                settings = workload_path([query]) | {"transaction_read_only": "on"}
                async with session.guarded(**settings):
                    try:
                        found[at] = await draw(sampler, query)
                    except (syntax.Unreadable, postgast.PgQueryError, RecursionError):
                        continue  # the baseline says what is wrong with it
    return found


async def _with_parameters(sampler: Sampler, query: Query) -> Query:
    tree = syntax.parse(query.sql)
    parts = list(scopes(tree))
    compared = {c.number for part in parts for c in part.comparisons if not c.origin}
    repeated = guesses.repeated_constants(tree)
    result = await typed(sampler.session, query.sql, query.parameters, compared, literals(repeated))
    if not result:
        return query
    types = result.types
    assumed = {number: guesses.by_type(*type) for number, type in types.items()}
    assumed |= guesses.by_position(tree, query.rows_per_call) | dict(repeated)
    sought = {n for part in parts for c in part.comparisons for n in (c.number, *c.wildcards)}
    fixed = {number: value for number, value in assumed.items() if number not in sought}
    if query.values:
        # Only what is sought by equality varies: a caller's range or page size is known.
        varied = {c.number for part in parts for c in part.comparisons if c.kind == "equal"}
        fixed = {n: value for n, value in enumerate(query.values, 1) if n not in varied}
        assumed = dict(enumerate(query.values, 1))
        if result.sql != query.sql and not await _can_plan(sampler.session, query):
            query = replace(query, sql=result.sql)

    async def values_for(label: Label) -> tuple[tuple[str | None, ...], set[int]]:
        known = dict(fixed)
        for part in parts:
            known |= await _draw(sampler, part, types, known, label)
        return tuple((assumed | known)[number] for number in types), known.keys() - fixed.keys()

    if not query.values:
        values, drawn = await values_for("typical")
        if sought and not drawn:
            return query  # guesses alone would time a query that finds nothing
        keys = {c.number for part in parts for c in part.comparisons if c.kind == "key"}
        guessed = tuple(sorted(types.keys() - (drawn - keys) - repeated.keys()))
        filled = replace(query, sql=result.sql, values=values, values_from="data", guessed=guessed)
        if not await _can_plan(sampler.session, filled):
            return query
        query = filled
    variants: dict[tuple[str | None, ...], Variant] = {}
    for label in OTHERS:
        values, _ = await values_for(label)
        if values != query.values:
            variants.setdefault(values, Variant(label, with_values(query.sql, values), values))
    return replace(query, variants=tuple(variants.values()))


async def _can_plan(session: Session, query: Query) -> bool:
    with session.ignoring_errors():
        await session.plan(Statement(with_values(query.sql, query.values), query.writes))
        return True
    return False


async def _draw(
    sampler: Sampler,
    scope: Scope,
    types: Mapping[int, Type],
    given: Mapping[int, str | None],
    label: Label,
) -> dict[int, str | None]:
    """In rounds, because `data ->> $1 = $2` needs its key before it has values."""
    known = dict(given)

    async def draw(comparisons: Sequence[Comparison]) -> bool:
        columns = {each: sampled_sql(each, types[each.number]) for each in comparisons}
        ranked = {sql for each, sql in columns.items() if each.kind in ("lower", "upper")}
        wanted = {sql: sql in ranked for sql in columns.values()}
        if rows := await sampler.anyhow(scope.rows, wanted, known):
            known.update(choose(rows, columns, label))
        return bool(rows)

    keys = [each for each in scope.comparisons if each.kind == "key" and each.operator != "?"]
    for key in keys:
        if key.number not in known:
            await draw([key])
    ready = [
        each
        for each in scope.comparisons
        if each.number not in known and all(n in known for n, *_ in parameter_tokens(each.sql))
    ]
    searched = [each for each in ready if each.kind != "assigned"]
    if (
        ready
        and not await draw(ready)
        and not (searched and searched != ready and await draw(searched))
    ):
        for each in searched:
            await draw([each])
    return known


async def _with_other_literals(sampler: Sampler, query: Query) -> Query:
    """The most and the least frequent values, where the rows are unevenly spread over them."""
    tree = syntax.parse(query.sql)
    if not (own := _parameterise(tree)):
        return query
    sql = postgast.deparse(tree)
    choices: dict[Label, dict[int, str]] = {label: dict(own) for label in OTHERS}
    for scope in scopes(tree):
        columns = {each: each.sql for each in scope.comparisons}
        rows = await sampler.together(scope.rows, dict.fromkeys(columns.values(), False), {})
        for each in scope.comparisons:
            # One of a few words, such as a state, is part of what the query means.
            value = own[each.number]
            if not value.isdigit() and len(frequencies(rows, [each.sql])) <= MAX_STATES:
                rows = [row for row in rows if row[each.sql].text == value] or rows
                del columns[each]
        if rows and columns:
            counts = [count for _, count in frequencies(rows, list(columns.values()))]
            if counts[0] > 4 * median_low(counts) + 8:
                for label in OTHERS:
                    choices[label] |= choose(rows, columns, label)
    variants = [
        Variant(label, replace_parameters(sql, literals(values)), tuple(values.values()))
        for label, values in choices.items()
        if values != own
    ]
    return replace(query, variants=tuple(variants))


def _parameterise(tree: pb.ParseResult) -> dict[int, str]:
    """Turn each `column = literal` of a WHERE or a join into `column = $n`. Return the literals."""
    found: dict[int, str] = {}
    conditions = [each.where_clause for each in postgast.find_nodes(tree, pb.SelectStmt)]
    conditions += [each.quals for each in postgast.find_nodes(tree, pb.JoinExpr)]
    for condition in conditions:
        for test in list(postgast.find_nodes(condition, pb.A_Expr)):
            if test.kind != pb.AEXPR_OP or last_name(test.name) != "=":
                continue
            for column, value in ((test.lexpr, test.rexpr), (test.rexpr, test.lexpr)):
                constant = (node := uncast(value)).a_const
                form = constant.WhichOneof("val")
                if uncast(column).HasField("column_ref") and form in ("ival", "sval"):
                    text = constant.sval.sval if form == "sval" else str(constant.ival.ival)
                    found[len(found) + 1] = text
                    node.param_ref.number = len(found)
    return found
