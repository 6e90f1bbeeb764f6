"""One round of EXPLAIN ANALYZE over the queries."""

from recipes.core.engine.run import Run
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import Problem
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.plans.model import Plan
from recipes.postgres.server import connection as database
from recipes.postgres.server.service import PSQL_COMMAND, with_environment
from recipes.postgres.sql.index import always_quote
from recipes.postgres.sql.workload import Query

EXPLAIN = "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)"
TIMEOUT_S = 120
TIMES = '/"Planning Time"/{p=$3} /"Execution Time"/{e=$3} END{print toupper(q) "," e "," p}'


def search_path(query: Query) -> str:
    """The statement that gives a query's transaction the search path set above it in its file."""
    names = ", ".join(map(always_quote, query.search_path))
    return f"SET LOCAL search_path = {names or 'DEFAULT'}"


async def measure(run: Run, dsn: str, round: task.Round) -> None:
    """A query that fails does not stop the others, but does fail the step."""
    timeout_s = run.options.get("timeout") or TIMEOUT_S
    plans: dict[str, Plan] = {}
    failures = []
    # A later step asks the operator to find the slow node.
    name_node = run.hands_free or round is not task.BASELINE
    async with database.connect(dsn) as connection:
        tools = {"Postgres": connection.info.parameter_status("server_version") or ""}
        for query in run.progress(
            saved_results.queries(run.workspace), lambda q: f"{q.id}: {q.title}"
        ):
            run.ran(f"{EXPLAIN} /* {query.id} */ …", tools)
            try:
                async with connection.transaction(force_rollback=True):
                    await connection.execute(search_path(query).encode())
                    plan = await database.explain(connection, query.sql, timeout_s=timeout_s)
            except Problem as problem:
                if connection.closed:
                    raise
                failures.append(Problem(f"{query.id}: {problem.cause}", problem.fix))
                run.say(failures[-1].cause, "warning")
                continue
            plans[query.id] = plan
            worst = f", most in {plan.bottleneck.label}" if plan.bottleneck and name_node else ""
            run.say(f"{query.id}: {plan.execution_time_ms:,.1f} ms{worst}")
    files = {round.plan(id): plan.raw + "\n" for id, plan in plans.items()}
    rows = [f"{id},{plan.execution_time_ms},{plan.planning_time_ms}" for id, plan in plans.items()]
    if plans:
        run.save(files | {round.times: "\n".join([",".join(task.TIME_COLUMNS), *rows, ""])})
    if failures:
        causes = " ".join(each.cause for each in failures)
        raise Problem(causes, f"{failures[0].fix} The queries are in {task.QUERY_FILE}.")


def shell(run: Run, round: task.Round) -> str:
    queries = saved_results.queries(run.workspace)
    for query in queries:
        limit = f"SET LOCAL statement_timeout = '{run.options.get('timeout') or TIMEOUT_S:g}s'"
        script = f"BEGIN;\n{limit};\n{search_path(query)};\n{EXPLAIN}\n{query.sql}\n;\nROLLBACK;\n"
        write_atomically(run.workspace.state_dir / "explain" / f"{query.id.lower()}.sql", script)
    plan, times = f"results/{round.plan('$q')}", f"results/{round.times}"
    return with_environment(
        run,
        f"mkdir -p results/{round.name}_plans; echo {','.join(task.TIME_COLUMNS)} > {times}",
        f"for q in {' '.join(query.id.lower() for query in queries)}; do",
        f"  {PSQL_COMMAND} -qAt -f .opsconsole/explain/$q.sql > {plan}",
        f"  tr -d , < {plan} | awk -v q=$q '{TIMES}' >> {times}",
        "done",
    )
