"""Find each query's bottleneck, and an index that removes it."""

import json
from dataclasses import replace

from recipes.core.engine.run import Run
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.workspace.journal import Decider
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.advisor.advise import Advice, Options, advise
from recipes.postgres.advisor.consent import SIDE_EFFECTS
from recipes.postgres.advisor.user_indexes import try_index
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.server import schema
from recipes.postgres.server.indexes import without_indexes
from recipes.postgres.server.service import require_consent, server, with_environment
from recipes.postgres.sql.create_index import parse_indexes
from recipes.postgres.steps.support import bottleneck_question, learning
from recipes.postgres.steps.support.bottleneck_question import (
    BottleneckAction,
    Case,
    FindBottleneck,
    bare_ddl,
    load_case,
    missed_gain,
)
from recipes.postgres.teaching.hints import LAST_HINT, Hint, plan_hint
from recipes.postgres.teaching.record import Proposal


async def perform(run: Run) -> None:
    plans = saved_results.plans(run.workspace, task.BASELINE)
    written = saved_results.entries(run.workspace)
    cases = [
        load_case(run.workspace, q, plans[q.id], written.get(q.id))
        for q in saved_results.queries(run.workspace)
    ]
    async with without_indexes(run) as dsn:
        blocking = (
            "Each is rolled back, but they block writes to their tables while they are tried, "
            f"for up to about {Options().time_limit_s:g} s in each of the advisor's searches. "
            f"Queries that write are run too, and rolled back. {SIDE_EFFECTS}"
        )
        await require_consent(run, "Try indexes", blocking, "Try them")
        await Investigation(run, cases).ask_until_done(dsn)
    if not run.hands_free:
        run.say(f"{key_name('postgres.debrief')} opens the debrief, now or at any later step.")


def shell(run: Run) -> str:
    return with_environment(
        run,
        f"opsconsole plan results/{task.BASELINE.plan('Q1')}",
        f"${{EDITOR:-vi}} results/{task.OPTIMIZATION_PLAN}",
    )


class Investigation:
    def __init__(self, run: Run, cases: list[Case]) -> None:
        self._run = run
        self._cases = {case.query.id: case for case in cases}
        self._screenshots = task.plan_screenshots(list(self._cases))
        self._current = next(iter(self._unfinished() or self._cases))
        self._advised: set[str] = set()

    def _unfinished(self) -> list[str]:
        wanted = set(task.ENTRY_FIELDS)
        return [id for id, case in self._cases.items() if not wanted <= set(case.entry or ())]

    async def ask_until_done(self, dsn: str) -> None:
        run = self._run
        tables, columns = await schema.quoted_table_names(dsn), await schema.column_names(dsn)
        revising = not self._unfinished()
        answer, error, doubt = None, "", ""
        while revising or self._unfinished():
            cases = tuple(self._cases.values())
            answer = await run.ask(
                FindBottleneck(cases, tables, self._current, answer, error, doubt, columns)
            )
            self._current, error, doubt = answer.query or self._current, "", ""
            if answer.action == "done":
                return
            try:
                doubt = await run.attempt(self._handle(answer)) or ""
            except (Problem, OSError) as problem:
                if run.hands_free:
                    raise
                error = " ".join(str(as_problem(problem)).split())
                for case in cases:  # an entry that was not saved leaves its query unfinished
                    id = case.query.id
                    self._cases[id] = replace(self._cases[id], entry=case.entry)

    async def _handle(self, answer: BottleneckAction) -> str:
        """Returns the reason, if a query was not skipped."""
        id = answer.query
        match answer.action:
            case "advise":
                await self._advise_all()
            case "hint":
                await self._give_hint(id, answer.level)
            case "try":
                await self._try(id, answer.ddl)
            case "skip":
                if doubt := await self._reason_not_to_skip(id):
                    return doubt
                self._accept(answer, None)
            case _:
                trial = await self._try(id, answer.ddl) if answer.ddl else None
                if trial and not trial.used:
                    fix = "Change it, or take a hint."
                    raise Problem("The planner does not use this index.", fix)
                self._accept(answer, trial)
        return ""

    def _accept(self, answer: BottleneckAction, trial: Trial | None) -> None:
        case = self._cases[answer.query]
        by: Decider = "hint" if any(hint.level > 1 for hint in case.hints) else "operator"
        node = answer.node or case.plan.bottleneck or case.plan.root
        self._set_entry(case, node, trial.ddl if trial else "", trial.plan if trial else None, by)
        self._save(by)
        self._current = next(iter(self._unfinished()), self._current)

    async def _try(self, id: str, typed: str) -> Trial:
        run, case = self._run, self._cases[id]
        if trial := case.trial_of(typed, fresh=True):
            return trial
        ddl = "; ".join(each.sql for each in parse_indexes(typed))
        run.status(f"Trying the index on {id}")
        run.ran(f"BEGIN; {ddl}; EXPLAIN ANALYZE /* {id} */ …; ROLLBACK")
        trial = await try_index((await server(run)).dsn, case.query, ddl)
        trial = replace(trial, ddl=bare_ddl(typed))
        learning.record(run.workspace, case.query).add_trial(trial)
        self._cases[id] = replace(case, trials=(*case.trials, trial))
        sound = trial.diagnosis.status == "pass"
        run.say(f"{id}: {trial.diagnosis.text}", "good" if sound else "warning")
        return trial

    async def _reason_not_to_skip(self, id: str) -> str:
        if not missed_gain(self._cases[id]):
            try:
                await self._proposal(id)
            except Problem as problem:
                return f"Whether an index would help {id} is unknown. {problem.cause}"
        gain = missed_gain(self._cases[id])
        return gain and f"An index would help {id}: {gain}."

    async def _give_hint(self, id: str, level: int) -> None:
        if level < LAST_HINT:
            hint = plan_hint(self._cases[id].plan, level)
        else:
            proposal = await self._proposal(id)
            text = "This index comes from the plan. Try it." if proposal.ddl else proposal.note
            if (count := len(parse_indexes(proposal.ddl))) > 1:
                text = f"These {count} indexes come from the plan. Try them together."
            hint = Hint(level, text or "No index helps.")
        case = self._cases[id]
        if hint not in case.hints:
            self._run.record("decided", "hint", detail=f"{id}: hint {level} of {LAST_HINT}")
            learning.record(self._run.workspace, case.query).add(hint)
            self._cases[id] = replace(case, hints=(*case.hints, hint))

    async def _proposal(self, id: str) -> Proposal:
        case = self._cases[id]
        if case.proposal and id in self._advised:
            return case.proposal
        advice = await self._run_advisor([case])
        found = advice.queries[0]
        if found.basis == "failed":
            raise Problem(found.note or f"The advisor could not run {id}.")
        proposal = Proposal(_ddl_for(advice, id), found.note, found.before_ms, found.after_ms)
        learning.record(self._run.workspace, case.query).add(proposal)
        self._cases[id] = replace(case, proposal=proposal)
        self._advised.add(id)
        return proposal

    async def _run_advisor(self, cases: list[Case]) -> Advice:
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

    def _set_entry(self, case: Case, node: Node, ddl: str, after: Plan | None, by: Decider) -> None:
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
