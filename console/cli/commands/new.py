"""`opsconsole new`"""

import json
import os
import re
import shlex
from pathlib import Path

import click

import assets
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable


@click.command(
    epilog="""\b
Example:
  opsconsole new tasks/paid_orders.md"""
)
@click.argument("task", type=click.Path(dir_okay=False, path_type=Path))
def command(task: Path) -> int:
    """Write a small task file to start from. It passes its own audit.

    A name with no ending gets .md. An existing file is never replaced.
    """
    if not task.name:
        raise BadInput("The task needs a name.", "Write one such as my_task.md.")
    file = task if task.suffix else task.with_suffix(".md")
    id = re.sub(r"[^\w-]+", "_", printable(file.stem))
    text = assets.text("templates/new-task.md").replace("{id}", json.dumps(id, ensure_ascii=False))
    if os.path.lexists(file):
        raise BadInput(f"Can't write {file}: it exists already.", "Choose another name.")
    try:
        write_atomically(file, text)
    except OSError as error:
        raise BadInput(f"Can't write {file}: {error.strerror}.", "Choose another place.") from None
    name = printable(shlex.quote(str(file)))
    click.echo(f"Wrote {name}. Edit its prompt, inputs and grader, then:")
    click.echo(f"  opsconsole open {name}    solve it, with the score beside you")
    click.echo(f"  opsconsole audit {name}   see whether the grader is fair")
    return 0
