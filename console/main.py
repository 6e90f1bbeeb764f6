"""The `opsconsole` command."""

import gc
import io
import os
import sys
from importlib import import_module

import click

from console.cli.arguments.passwords import hide_password
from recipes.core.system.problems import as_problem
from recipes.core.system.text import printable

# Each is `command` in the module of that name in console/cli/commands, imported only when used.
COMMANDS = (
    "open", "run", "check", "demo", "practice", "plan", "flame", "profile", "advise", "verify",
    "export", "audit", "new", "doctor",
)  # fmt: skip
INTERRUPTED = 130
STARTING_OBJECTS = 500_000


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"console.cli.commands.{cmd_name}").command
        return command


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  opsconsole open postgres          the console, on the bundled sample
  opsconsole run pyspy --yes        the same steps, hands-free
  opsconsole demo                   how a task is graded, in five minutes
  opsconsole practice postgres      a fresh slow query to fix, with hints
  opsconsole plan explain.txt       read a plan of your own
  opsconsole profile -- python x.py where the time of your own program goes

\b
Shell completion (bash; write zsh_source or fish_source for those):
  eval "$(_OPSCONSOLE_COMPLETE=bash_source opsconsole)\"""",
)
@click.version_option(package_name="opsconsole", message="opsconsole %(version)s")
@click.pass_context
def opsconsole(context: click.Context) -> int:
    """Walk through a performance investigation, with a live checklist of the task's grader.

    With no command, this opens the home screen.
    """
    if context.invoked_subcommand:
        return 0
    from console.cli.terminal import is_interactive

    if not is_interactive():
        click.echo(context.get_help())
        return 0
    from console.tui.app import ConsoleApp
    from console.tui.screens.home import HomeScreen

    return ConsoleApp(HomeScreen()).show()


def main() -> None:
    gc.set_threshold(STARTING_OBJECTS)  # nearly all that a start allocates is there to stay
    try:
        arguments = hide_password(sys.argv[1:])
        sys.exit(opsconsole(arguments, prog_name="opsconsole", standalone_mode=False) or 0)
    except click.ClickException as usage:
        shown = io.StringIO()
        usage.show(shown)
        click.echo(printable(shown.getvalue()), err=True, nl=False)
        sys.exit(usage.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("OPSCONSOLE_DEBUG"):
            raise
        problem = as_problem(error)
        click.echo(f"opsconsole: {problem}", err=True)
        sys.exit(problem.exit_status)
