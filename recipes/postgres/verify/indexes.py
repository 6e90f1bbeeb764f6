"""create_indexes.sql: it is SQL, and its indexes are the ones that changed the plans."""

import re
from collections import Counter
from collections.abc import Iterator

from recipes.postgres import deliverables as task
from recipes.postgres.verify.ddl import Index, scripts
from recipes.postgres.verify.entries import proposed, queries_without_index
from recipes.postgres.verify.plan_summary import PlanSummary
from recipes.postgres.verify.plans import all_plans, plan_summaries
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

GRADED_COUNT = 3


def _tables(evidence: Evidence) -> set[str]:
    return {table for plan in all_plans(evidence) for table in plan.tables}


def valid(evidence: Evidence) -> Iterator[Flaw]:
    if (text := evidence.text(task.INDEX_DDL)) is None:
        return
    [script] = scripts(evidence, [text])
    yield from (Flaw(task.INDEX_DDL, error) for error in script.errors)
    counted = len(re.findall(r"(?i)create\s+index", text))
    if not script.errors and len(script.indexes) < min(counted, GRADED_COUNT):
        yield Flaw(
            task.INDEX_DDL,
            f"The grader counts {counted} CREATE INDEX, but only {len(script.indexes)} would run: "
            "the others are in comments or strings.",
        )
    names = Counter((i.table, i.name) for i in script.indexes if i.name and not i.replaces)
    if repeated := [name for (_, name), count in names.items() if count > 1]:
        yield Flaw(task.INDEX_DDL, f"It creates {listed(repeated)} more than once.")
    if (tables := _tables(evidence)) and (stats := evidence.text(task.TABLE_STATS)):
        known = " ".join([*tables, stats]).lower()
        unknown = sorted(each.table for each in script.indexes if each.table.lower() not in known)
        schema = evidence.input(task.SCHEMA_FILE).lower() if unknown else ""
        if unknown := [table for table in unknown if table.lower() not in schema]:
            problem = f"It indexes {listed(unknown)}, which no plan, statistic or schema names."
            yield Flaw(task.INDEX_DDL, problem)


def used(evidence: Evidence) -> Iterator[Flaw]:
    text = evidence.text(task.INDEX_DDL)
    if text is None or (script := scripts(evidence, [text])[0]).errors:
        return
    before = plan_summaries(evidence, task.BASELINE)
    after = plan_summaries(evidence, task.OPTIMIZED)
    tables, without_index = _tables(evidence), queries_without_index(evidence)
    old = {index for plan in before.values() for index in plan.indexes}
    # An index with no name may be called like an old one, and then gets a number.
    named = [each for each in script.indexes if each.name and not each.replaces]
    for plan in before.values():
        if early := _indexes_used(plan, named, tables) & {each.name for each in named}:
            yield Flaw(
                plan.file,
                f"It already uses {listed(sorted(early))} of {task.INDEX_DDL}, "
                "so either it is no baseline or that index is not new.",
            )
    old -= {each.name for each in script.indexes if each.replaces}
    proposed_names = {index.name for _, each in proposed(evidence) for index in each.indexes}
    for id, plan in after.items():
        in_use = _indexes_used(plan, script.indexes, tables)
        if not in_use - old and not (id in without_index and len(without_index) < len(after)):
            problem = f"It uses no new index of {task.INDEX_DDL}{_used_instead(plan, old)}."
            yield Flaw(plan.file, problem)
        elif unlisted := plan.indexes & proposed_names - old - in_use:
            yield Flaw(
                plan.file,
                f"It uses {listed(sorted(unlisted))}, which {task.INDEX_DDL} does not create "
                "with that table and those columns.",
            )


def _indexes_used(plan: PlanSummary, indexes: list[Index], tables: set[str]) -> set[str]:
    scans = {(s.index_name, s.relation, s.index_condition): s for s in plan.nodes if s.index_name}
    return {s.index_name for s in scans.values() if any(i.is_read_by(s, tables) for i in indexes)}


def _used_instead(plan: PlanSummary, old: set[str]) -> str:
    if unknown := plan.indexes - old:
        return f": that does not create {listed(sorted(unknown))} as the plan uses it"
    return f", only {listed(sorted(plan.indexes))}, which the baseline had" if plan.indexes else ""
