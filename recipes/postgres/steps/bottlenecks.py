"""Find each query's bottleneck, and an index that removes it."""

import json
from dataclasses import replace

from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.core.workspace.journal import Decider
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.advisor.advise import Advice, Options, advise
from recipes.postgres.advisor.user_indexes import try_index
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.server import schema
from recipes.postgres.server.indexes import without_indexes
from recipes.postgres.server.service import require_consent, server, with_environment
from recipes.postgres.sql.create_index import parse_indexes
from recipes.postgres.steps.support import bottleneck_question
from recipes.postgres.steps.support.bottleneck_question import (
    LAST_HINT,
    BottleneckAction,
    FindBottleneck,
    IndexAttempt,
    QueryDiagnosis,
    general_hint,
    node_hint,
)


async def perform(run: Run) -> None:
    plans = saved_results.plans(run.workspace, task.BASELINE)
    written = saved_results.entries(run.workspace)
    cases = [
        QueryDiagnosis(q, plans[q.id], written.get(q.id))
        for q in saved_results.queries(run.workspace)
    ]
    async with without_indexes(run) as dsn:
        blocking = "Each is rolled back, but writes to its table wait while it is built."
        await require_consent(run, "Try indexes", blocking, "Try them")
        await Diagnosis(run, cases).ask_until_done(await schema.quoted_table_names(dsn))


def shell(run: Run) -> str:
    return with_environment(
        run,
        f"opsconsole plan results/{task.BASELINE.plan('Q1')}",
        f"${{EDITOR:-vi}} results/{task.OPTIMIZATION_PLAN}",
    )


class Diagnosis:
    def __init__(self, run: Run, cases: list[QueryDiagnosis]) -> None:
        self._run = run
        self._cases = {case.query.id: case for case in cases}
        self._screenshots = task.plan_screenshots(list(self._cases))

    def _unfinished(self) -> list[str]:
        wanted = set(task.ENTRY_FIELDS)
        return [id for id, case in self._cases.items() if not wanted <= set(case.entry or ())]

    async def ask_until_done(self, tables: dict[str, str]) -> None:
        run = self._run
        revising = not self._unfinished()
        current = next(iter(self._unfinished() or self._cases))
        answer, error = None, ""
        while revising or self._unfinished():
            cases = tuple(self._cases.values())
            answer = await run.ask(FindBottleneck(cases, tables, current, answer, error))
            current, error = answer.query or current, ""
            if answer.action == "done":
                return
            try:
                await run.attempt(self._handle(answer))
            except Problem as problem:
                if run.hands_free:
                    raise
                error = " ".join(str(problem).split())
            if answer.action == "accept" and not error:
                current = next(iter(self._unfinished()), current)

    async def _handle(self, answer: BottleneckAction) -> None:
        if answer.action == "advise":
            await self._advise_all()
            return
        case = self._cases[answer.query]
        if answer.action == "hint":
            self._cases[answer.query] = await self._next_hint(case)
        elif answer.action == "try":
            self._cases[answer.query] = replace(case, tried=await self._try(case, answer.ddl))
        else:
            tried = await self._try(case, answer.ddl) if answer.ddl else None
            if tried and not tried.used:
                raise Problem("The planner does not use this index.", "Change it, or take a hint.")
            by: Decider = "hint" if case.hints > 1 else "operator"
            node = answer.node or case.plan.bottleneck or case.plan.root
            self._set_entry(
                case, node, tried.ddl if tried else "", tried.plan if tried else None, by
            )
            self._save(by)

    async def _try(self, case: QueryDiagnosis, typed: str) -> IndexAttempt:
        if case.tried and case.tried.typed == typed:
            return case.tried
        ddl = "; ".join(each.sql for each in parse_indexes(typed))
        self._run.status(f"Trying the index on {case.query.id}")
        self._run.ran(f"BEGIN; {ddl}; EXPLAIN ANALYZE /* {case.query.id} */ …; ROLLBACK")
        trial = await try_index((await server(self._run)).dsn, case.query, ddl)
        after_ms = trial.after_ms or 0
        times = f"{case.plan.execution_time_ms:,.1f} ms → {after_ms:,.1f} ms"
        self._run.say(times if trial.used else "The planner ignores it.")
        return IndexAttempt(typed, ddl, trial.plan, after_ms, trial.size_bytes, trial.used)

    async def _next_hint(self, case: QueryDiagnosis) -> QueryDiagnosis:
        level = min(case.hints + 1, LAST_HINT)
        self._run.record("decided", "hint", detail=f"{case.query.id}: hint {level} of {LAST_HINT}")
        if level < LAST_HINT:
            hint = general_hint(case.plan) if level == 1 else node_hint(case.plan)
            return replace(case, hints=level, hint=hint)
        if case.proposal:
            return case
        advice = await self._run_advisor([case])
        ddl = _ddl_for(advice, case.query.id)
        hint = "This index comes from the plan. Try it." if ddl else advice.queries[0].note
        if (count := len(parse_indexes(ddl))) > 1:
            hint = f"These {count} indexes come from the plan. Try them together."
        return replace(case, hints=level, hint=hint or "No index helps.", proposal=ddl)

    async def _run_advisor(self, cases: list[QueryDiagnosis]) -> Advice:
        return await advise(
            (await server(self._run)).dsn,
            [case.query for case in cases],
            Options(baselines={case.query.id: case.plan for case in cases}, allow_writes=True),
            lambda progress: self._run.status(progress.message, progress.done, progress.total),
        )

    async def _advise_all(self) -> None:
        """Advice for the workload as a whole, then by the query where that falls short."""
        cases = [self._cases[id] for id in self._unfinished() or self._cases]
        combined = await self._run_advisor(cases)
        too_few = len(combined.indexes) < min(3, len(cases))
        for case in cases:
            id = case.query.id
            advice = combined
            if len(cases) > 1 and (too_few or not _ddl_for(combined, id)):
                alone = await self._run_advisor([case])
                advice = alone if _ddl_for(alone, id) else combined
            verdict = next(each for each in advice.queries if each.id == id)
            node = case.plan.bottleneck or case.plan.root
            self._set_entry(case, node, _ddl_for(advice, id), verdict.plan_after, "autopilot")
        self._save("autopilot")

    def _set_entry(
        self, case: QueryDiagnosis, node: Node, ddl: str, after: Plan | None, by: Decider
    ) -> None:
        id = case.query.id
        entry = bottleneck_question.entry(case, node, self._screenshots[id], ddl, after)
        self._cases[id] = replace(case, entry=entry)
        decision = f"{id}: {node.label}; {ddl or 'no index helps'}"
        self._run.record("decided", by, detail=decision)
        self._run.say(decision)

    def _save(self, by: Decider) -> None:
        # Entries that the operator added in another terminal meanwhile are kept.
        entries = saved_results.entries(self._run.workspace)
        entries |= {id: case.entry for id, case in self._cases.items() if case.entry}
        ordered = [entries[id] for id in sorted(entries, key=lambda id: (len(id), id))]
        text = json.dumps({"queries": ordered}, indent=2, ensure_ascii=False)
        self._run.save({task.OPTIMIZATION_PLAN: f"{text}\n"}, by)


def _ddl_for(advice: Advice, query: str) -> str:
    return "; ".join(index.plain_ddl for index in advice.indexes if query in index.helps)
