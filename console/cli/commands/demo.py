"""`opsconsole demo`"""

from contextlib import ExitStack, closing

import click

from console.cli.arguments import options
from console.cli.terminal import is_interactive, yes_option
from recipes.core.system.problems import BadInput


@click.command(
    epilog="""\b
Examples:
  opsconsole demo
  opsconsole demo pyspy
  opsconsole demo -w my-run            on a copy of your own results
  opsconsole demo task.md              any task file
  opsconsole demo task.md -w solved    with right work to break
  opsconsole demo | less               the tour and the scenarios as text"""
)
@click.argument("recipe", required=False, shell_complete=options.complete_recipe)
@click.option(
    "--workspace",
    "-w",
    callback=options.last_workspace,
    help="Work on a copy of this workspace. For a task file, give work that is right. "
    "Default: a recipe's recorded run, or a task's untouched inputs.",
    **options.FOLDERS,
)
@click.option(
    "--reply",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="A right final answer to a task file. Default: the reply written in that workspace.",
)
@options.trust_option
@yes_option
def command(
    recipe: str | None, workspace: str | None, reply: str | None, trust: bool | None, yes: bool
) -> int:
    """Show how a task is graded: a tour, a sandbox, and the grader's faults.

    RECIPE is a recipe's name, or a task file, whose own grader runs only with your consent.
    Only a scratch copy is changed, and no judge is asked.
    """
    from console import catalog, demos

    name = recipe or demos.best_match(workspace)
    options.set_trust(catalog.find(name), trust)
    task, said = demos.task_without_demo(name), None
    if task:
        from console.cli.grading import offer_grader
        from recipes.taskfile.reading.transcript import read_reply

        said = read_reply(reply) if reply else None
        offer_grader(options.job(name, workspace), yes)
    elif reply:
        raise BadInput("--reply is for a task file with its own grader.", "Leave --reply out.")
    if not is_interactive():
        from console.cli.printers import demo_text
        from recipes.review.demo.sandbox import Sandbox

        if task:
            with closing(demos.task_sandbox(task, workspace, said)) as task_sandbox:
                demo_text.print_task_demo(task_sandbox)
        else:
            with closing(Sandbox(demos.find(name), workspace)) as sandbox:
                demo_text.print_recipe_demo(sandbox)
        return 0
    from console.tui.app import ConsoleApp
    from console.tui.screens.demo.opening import demo_screen

    with ExitStack() as cleanup:
        return ConsoleApp(demo_screen(name, workspace, cleanup, reply=said), cleanup).show()
