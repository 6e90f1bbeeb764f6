"""A folder's tasks, as `open` prints them without a terminal."""

from pathlib import Path

import click
from rich.cells import cell_len

from console import catalog
from console.cli.columns import fitted
from console.cli.terminal import print_json
from recipes.core.system.text import printable
from recipes.taskfile.benchmark import task_list


def print_tasks(folder: Path, as_json: bool) -> None:
    """Nothing is cut, so that a script can use a file's name."""
    tasks = list(task_list.read_tasks(folder, catalog.find_tasks(folder)))
    if as_json:
        print_json({"folder": str(folder), "tasks": [each.as_json() for each in tasks]})
        return
    rows: list[tuple[str, ...]] = [("File", *task_list.HEADINGS, "Name")]
    for each in tasks:
        cells = (cell or "–" for cell in each.cells)
        rows.append((str(each.path.relative_to(folder)), *cells, each.name))
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(fitted, row, widths)).rstrip())
    click.echo(f"\n{task_list.summary(tasks)}")
    if any(each.is_outdated for each in tasks):
        click.echo(task_list.OUTDATED)
    for each in tasks:
        if each.problem:
            click.echo(printable(f"! {each.problem}"))
