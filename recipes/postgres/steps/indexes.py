"""Write create_indexes.sql and run it."""

import shlex

from recipes.core.engine.run import Run
from recipes.core.system.files import MB, read_text
from recipes.core.system.problems import Problem
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.server.indexes import with_indexes
from recipes.postgres.server.service import PSQL_COMMAND, with_environment
from recipes.postgres.sql.create_index import IndexStatement, parse_indexes


async def perform(run: Run) -> None:
    if run.artifacts.origins().get(task.INDEX_DDL, "recorded") != "recorded":
        run.say(f"You wrote results/{task.INDEX_DDL}, so that is run.")
        await with_indexes(run, read_text(run.workspace.results / task.INDEX_DDL, MB))
    elif accepted := _accepted(run):
        await with_indexes(run, _script(accepted))
        run.save({task.INDEX_DDL: _script(accepted)})
    else:
        raise Problem("No index has been accepted yet.", 'Run "Find bottlenecks" first.')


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
    first: dict[tuple[str | None, str], IndexStatement] = {}
    accepted: dict[IndexStatement, list[str]] = {}
    for id, entry in saved_results.entries(run.workspace).items():
        for each in parse_indexes(str(entry.get("proposed_index_ddl") or "")):
            same_index = first.setdefault((each.schema, each.on_temp_table()), each)
            namesake = next((o for o in accepted if each.name and o.name == each.name), same_index)
            if namesake != same_index:
                raise Problem(
                    f"{accepted[namesake][0]} and {id} name different indexes {each.name}.",
                    'Rename one in "Find bottlenecks".',
                )
            accepted.setdefault(same_index, []).append(id)
    return accepted


def _script(accepted: dict[IndexStatement, list[str]]) -> str:
    return "".join(
        f"-- {' '.join(', '.join(ids).split())}\n{each.sql};\n" for each, ids in accepted.items()
    )
