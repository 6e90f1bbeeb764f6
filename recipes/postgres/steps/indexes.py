"""Write create_indexes.sql and run it."""

import shlex

from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.server import indexes, schema
from recipes.postgres.server.service import PSQL_COMMAND, with_environment
from recipes.postgres.sql.create_index import IndexStatement, parse_indexes


async def perform(run: Run) -> None:
    if run.artifacts.origins().get(task.INDEX_DDL, "recorded") != "recorded":
        run.say(f"You wrote results/{task.INDEX_DDL}, so it is run as it is.")
        await indexes.with_indexes(run)
        return
    accepted = _accepted(run)
    if not accepted:
        raise Problem("No index has been accepted yet.", 'Run "Find bottlenecks" first.')
    dsn = (await schema.loaded(run)).dsn
    await indexes.consent_to_build(run, list(accepted))
    await indexes.drop(run, dsn, await indexes.built(dsn, indexes.listed(run)))
    # The file comes first: it is how a later start knows which indexes are the console's.
    run.save({task.INDEX_DDL: _script(accepted)})
    there = [each.statement for each in await indexes.built(dsn, list(accepted))]
    await indexes.build(run, dsn, [each for each in accepted if each not in there])


def shell(run: Run) -> str:
    path = f"results/{task.INDEX_DDL}"
    commands = [f"{PSQL_COMMAND} -f {path}"]
    if not (run.workspace.root / path).exists():
        accepted = _accepted(run)
        written = f"printf %s {shlex.quote(_script(accepted))} > {path}"
        commands.insert(0, written if accepted else f"${{EDITOR:-vi}} {path}")
    return with_environment(run, *commands)


def _accepted(run: Run) -> dict[IndexStatement, list[str]]:
    """Each different index, with the queries that asked for it."""
    first: dict[tuple[str | None, str, str], IndexStatement] = {}
    accepted: dict[IndexStatement, list[str]] = {}
    for id, entry in saved_results.entries(run.workspace).items():
        for each in parse_indexes(str(entry.get("proposed_index_ddl") or "")):
            same = first.setdefault((each.schema, each.table, indexes.shape(each.sql)), each)
            twin = next((o for o in accepted if each.name and o.name == each.name), same)
            if twin != same:
                raise Problem(
                    f"{accepted[twin][0]} and {id} give different indexes the name {each.name}.",
                    'Rename one in "Find bottlenecks".',
                )
            accepted.setdefault(same, []).append(id)
    return accepted


def _script(accepted: dict[IndexStatement, list[str]]) -> str:
    return "".join(
        f"-- {' '.join(', '.join(ids).split())}\n{each.sql};\n" for each, ids in accepted.items()
    )
