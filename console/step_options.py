"""The options that `open` and `run` pass on to the steps."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

STEP_OPTIONS = (
    click.option("--dsn", help="postgres: use this server, in any form that libpq accepts."),
    click.option("--private", is_flag=True, help="postgres: go back to the private cluster."),
    click.option(
        "--port", type=click.IntRange(1024, 65535), help="postgres: the private cluster's port."
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 86_400, min_open=True),
        metavar="SECONDS",
        help="postgres: the limit for one query (120).",
    ),
    click.option(
        "--command", metavar="TEXT", help="pyspy: profile this in place of `bash run.sh`."
    ),
    click.option(
        "--pid",
        type=click.IntRange(1, 2**31 - 1),
        metavar="PID",
        help="pyspy: attach to this process, and leave it running.",
    ),
    click.option(
        "--record-for",
        type=click.IntRange(1, 3600),
        metavar="SECONDS",
        help="pyspy: stop recording after this long, even if the order is not settled (120).",
    ),
    click.option("--idle", is_flag=True, help="pyspy: count the time that threads wait, too."),
    click.option("--gil", is_flag=True, help="pyspy: count only the thread that holds the GIL."),
)


def step_options(command: F) -> F:
    """The options that reach the steps as `run.options`."""
    for option in reversed(STEP_OPTIONS):
        command = option(command)
    return command
