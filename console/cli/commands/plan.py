"""`opsconsole plan`: read an EXPLAIN plan, or compare two."""

import shutil
from pathlib import Path
from typing import Any

import click

from console.cli.terminal import can_show_screen, json_option, print_json, stdin_is_terminal
from recipes.core.system.files import read_input_text
from recipes.core.system.problems import BadInput
from recipes.postgres.plans.comparison import changes, speedup, verdict
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.reader import SIZE_LIMIT, parse_named
from recipes.postgres.plans.units import printable
from recipes.postgres.plans.warnings import node_warnings, plan_notes

STDIN = "-"
PIPED_WIDTH = 132
EXAMPLES = """\b
Examples:
  opsconsole plan slow.json
  opsconsole plan before.txt after.txt
  psql -c 'EXPLAIN (ANALYZE, BUFFERS) SELECT …' | opsconsole plan -
  opsconsole plan postgresql.log --json | jq .bottleneck
"""


@click.command("plan", epilog=EXAMPLES)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@click.argument("other", type=click.Path(allow_dash=True, readable=False), required=False)
@json_option
def command(file: str, other: str | None, as_json: bool) -> int:
    """Read an EXPLAIN plan, or compare it with an OTHER.

    FILE holds a plan in JSON or text format: bare, as psql or pgAdmin shows it, or in an
    auto_explain log. `-` is standard input.
    """
    if file == other == STDIN:
        raise BadInput("Only one plan can come from standard input.", "Save the other to a file.")
    plan, second = _read(file), _read(other) if other else None
    if as_json:
        report = _report(plan)
        if second:
            report |= {"other": _report(second), "speedup": speedup(plan, second)}
            report["changes"] = [change._asdict() for change in changes(plan, second)]
        print_json(report)
    elif can_show_screen(STDIN in (file, other)):
        from console.tui.app import ConsoleApp
        from console.tui.viewers.plan import PlanScreen

        titles = [Path(_name(name)).name if name else "" for name in (file, other)]
        return ConsoleApp(PlanScreen(plan, titles[0], second, titles[1])).show()
    else:
        _print_tree(plan, _name(file))
        if other and second:
            click.echo()
            _print_tree(second, _name(other))
            click.echo("\n".join(["", verdict(plan, second), *map(str, changes(plan, second))]))
    return 0


def _name(file: str) -> str:
    return "standard input" if file == STDIN else printable(file)


def _read(file: str) -> Plan:
    if file == STDIN and stdin_is_terminal():
        click.echo("Paste the plan, then press Ctrl-D on an empty line.", err=True)
    return parse_named(read_input_text(file, SIZE_LIMIT), _name(file))


def _print_tree(plan: Plan, name: str) -> None:
    from recipes.postgres.plans.rows import headline, tree_lines

    width = shutil.get_terminal_size((PIPED_WIDTH, 0)).columns
    lines = [f"{name}: {headline(plan)}", *(f"! {note}" for note in plan_notes(plan)), ""]
    click.echo("\n".join([*lines, *(line.plain.rstrip() for line in tree_lines(plan, width))]))


def _report(plan: Plan) -> dict[str, Any]:
    remarks = node_warnings(plan)
    parents = {child: index for index, node in enumerate(plan.nodes) for child in node.children}

    def fields(node: Node) -> dict[str, Any]:
        return {
            "node_type": node.node_type,
            "relation": node.relation,
            "exclusive_ms": _rounded(node.exclusive_ms),
            "actual_rows": node.actual_rows,
            "loops": node.loops,
            "label": node.label,
            "index": node.index_name,
            "parent": parents.get(node),
            "inclusive_ms": _rounded(node.inclusive_ms),
            "estimated_rows": node.figure("Plan Rows"),
            "rows_discarded": node.rows_discarded,
            "buffers": node.buffers,
            "remarks": [{"kind": each.kind, "text": each.text} for each in remarks.get(node, ())],
        }

    return {
        "execution_time_ms": plan.execution_time_ms,
        "planning_time_ms": plan.planning_time_ms,
        "nodes": [fields(node) for node in plan.nodes],
        "bottleneck": fields(plan.bottleneck) if plan.bottleneck else None,
        "notes": plan_notes(plan),
    }


def _rounded(ms: float | None) -> float | None:
    return None if ms is None else round(ms, 3)
