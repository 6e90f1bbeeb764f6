"""`opsconsole flame`: read a profile, or compare two."""

import gc
from pathlib import Path

import click

from console.cli.arguments.profile_options import own_option
from console.cli.printers.profiles import fields, tables
from console.cli.terminal import can_show_screen, json_option, print_json
from recipes.core.system.problems import BadInput
from recipes.pyspy.own_code.breakdown import OwnCode, own_code
from recipes.pyspy.profiles.model import Profile, printable
from recipes.pyspy.profiles.reader import read_profile_argument

MAX_STACKS_UNASKED = 20_000
"""With more distinct stacks, the JSON has `own_code` only on request, since it takes a while."""
EXAMPLES = """\b
Examples:
  py-spy record --format speedscope -o profile.json -- python job.py
  opsconsole flame profile.json              explore the flame graph
  opsconsole flame before.json after.json    see what a fix changed
  opsconsole flame profile.json | head       the hottest functions, as a table
  zcat stacks.txt.gz | opsconsole flame - --json
"""


@click.command("flame", epilog=EXAMPLES, short_help="Read a profile, or compare two.")
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@click.argument("other", type=click.Path(allow_dash=True, readable=False), required=False)
@own_option
@json_option
def command(file: str, other: str | None, own: tuple[str, ...], as_json: bool) -> int:
    """Show a profile as a flame graph, or as a table when the output is not a terminal.

    FILE is a speedscope file or collapsed stacks; - is standard input. With OTHER, a profile taken
    after a change, the two are compared.
    """
    if file == other == "-":
        raise BadInput("Standard input can hold only one of the two profiles.", "Name a file.")
    profile = read_profile_argument(file)
    after = profile.after if other is None else read_profile_argument(other)
    if other is not None and (profile.after or (after and after.after)):
        raise BadInput("A file with two counts on each line is a comparison.", "Name it alone.")
    gc.freeze()  # the profiles stay to the end, so the collector needn't walk them
    for note in (*profile.notes, *(after.notes if after else ())):
        click.echo(f"opsconsole: {printable(note)}", err=True)

    if as_json:
        print_json(_fields(profile, after, own))
    elif can_show_screen("-" in (file, other)):
        from console.tui.app import ConsoleApp
        from console.tui.viewers.flame import FlameScreen

        names = ["standard input" if name == "-" else name for name in (file, other) if name]
        title, folder = " → ".join(names), Path(file).parent
        screen = FlameScreen(profile, title, after, source_root=folder, own=own)
        return ConsoleApp(screen).show()
    else:
        click.echo("\n".join(_tables(profile, after, own)))
    return 0


def _own_code(profile: Profile, wanted: tuple[str, ...]) -> OwnCode | None:
    if profile.clock or wanted or len(profile.stacks) <= MAX_STACKS_UNASKED:
        return own_code(profile, wanted)
    return None


def _fields(profile: Profile, after: Profile | None, wanted: tuple[str, ...]) -> fields.Fields:
    own = _own_code(profile, wanted)
    found = fields.profile_fields(profile, own)
    if after:
        later = _own_code(after, wanted)
        found["other"] = fields.profile_fields(after, later)
        found |= fields.comparison_fields(profile, after, [own, later] if own and later else [])
    return found


def _tables(profile: Profile, after: Profile | None, wanted: tuple[str, ...]) -> list[str]:
    if not after:
        own = [*tables.own_table(own_code(profile, wanted)), ""] if profile.clock or wanted else []
        return [*own, *tables.function_table(profile)]
    own = []
    if (wanted or (profile.clock and after.clock)) and profile.unit == after.unit:
        own = [*tables.own_comparison_table(own_code(profile, wanted), own_code(after, wanted)), ""]
    return [*own, *tables.comparison_table(profile, after)]
