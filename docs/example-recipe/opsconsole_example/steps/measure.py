"""Average the access log with awk."""

import shlex

from opsconsole_example.programs import AWK
from recipes.api import Problem, Run, ensure_installed

SCRIPT = 'NF == 2 { t[$1] += $2; n[$1]++ } END { for (p in n) printf "%s %.1f\\n", p, t[p] / n[p] }'
COMMAND = ["awk", SCRIPT, "access.txt"]


async def perform(run: Run) -> None:
    await ensure_installed(run, AWK)
    run.ran(shlex.join(COMMAND))
    done = await run.processes.run(COMMAND, cwd=run.workspace.root, on_line=run.say)
    if done.status:
        raise Problem(f"awk ended with status {done.status}.", "See its output above.")
    run.save({"means.txt": done.output})


def shell(run: Run) -> str:
    return f"{shlex.join(COMMAND)} > results/means.txt"
