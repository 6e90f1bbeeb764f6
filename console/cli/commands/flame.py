"""`opsconsole flame`: read a profile, or compare two."""

import gc
from pathlib import Path
from typing import Any

import click

from console.cli.terminal import can_show_screen, json_option, print_json
from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.model import Function, Profile, printable
from recipes.pyspy.profiles.reader import read_profile_argument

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
@json_option
def command(file: str, other: str | None, as_json: bool) -> int:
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
        print_json(_fields(profile) | (_comparison_fields(profile, after) if after else {}))
    elif can_show_screen("-" in (file, other)):
        from console.tui.app import ConsoleApp
        from console.tui.viewers.flame import FlameScreen

        names = ["standard input" if name == "-" else name for name in (file, other) if name]
        screen = FlameScreen(profile, " → ".join(names), after, source_root=Path(file).parent)
        return ConsoleApp(screen).show()
    else:
        click.echo("\n".join(_comparison_table(profile, after) if after else _table(profile)))
    return 0


def _shares(function: Function) -> dict[str, float]:
    return {
        "self_percent": round(function.self_percent, 4),
        "total_percent": round(function.total_percent, 4),
    }


def _fields(profile: Profile) -> dict[str, Any]:
    return {
        "functions": [{"name": f.name, "file": f.file, **_shares(f)} for f in profile.functions],
        "samples": profile.sample_count,
        "unit": profile.unit,
        "total": round(profile.weight, 9),
        "threads": [
            {"name": thread.name, "percent": round(thread.weight / profile.weight * 100, 4)}
            for thread in profile.threads
        ],
        "warnings": list(profile.notes),
    }


def _comparison_fields(before: Profile, after: Profile) -> dict[str, Any]:
    changes = [
        {
            "name": change.after.name,
            "file": change.after.file,
            "before": _shares(change.before),
            "after": _shares(change.after),
            "self_points": round(change.points, 4),
        }
        for change in compare(before, after)
    ]
    return {"other": _fields(after), "changes": changes}


def _table(profile: Profile) -> list[str]:
    return [
        profile.summary,
        f"{'Self':>7} {'Total':>7}  Function",
        *(f"{f.self_percent:6.2f}% {f.total_percent:6.2f}%  {_name(f)}" for f in profile.functions),
    ]


def _comparison_table(before: Profile, after: Profile) -> list[str]:
    return [
        f"Before: {before.summary}",
        f"After:  {after.summary}",
        f"{'Before':>7} {'After':>7} {'Change':>7}  Self time of",
        *(
            f"{change.before.self_percent:6.2f}% {change.after.self_percent:6.2f}% "
            f"{change.points:+7.2f}  {_name(change.after)}"
            for change in compare(before, after)
            if change.before.self_percent or change.after.self_percent
        ),
    ]


def _name(function: Function) -> str:
    return f"{function.label}  ({function.place})" if function.file else function.label
