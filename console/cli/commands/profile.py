"""`opsconsole profile`: record any Python program, with no task around it."""

import contextlib
import os
import shlex
import signal
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from console.cli.arguments.profile_options import own_option
from console.cli.printers.profiles import fields, tables
from console.cli.terminal import can_show_screen, json_option, print_json
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import BadInput, as_problem
from recipes.core.system.signals import SIGNAL_STATUS_BASE
from recipes.core.system.text import printable
from recipes.pyspy.own_code.breakdown import own_code
from recipes.pyspy.own_code.wording import ending
from recipes.pyspy.profiles.model import Profile
from recipes.pyspy.profiles.reader import read_profile

if TYPE_CHECKING:
    from recipes.pyspy.profiler.session import Recording, Session

EXAMPLES = """\b
Examples:
  opsconsole profile -- python job.py --all
  opsconsole profile -o before.json -- python job.py
  opsconsole profile --compare before.json -- python job.py    see what a fix changed
  opsconsole profile --pid 4242 --duration 30
  opsconsole profile --json --own myapp -- pytest -q
"""


@click.command(
    "profile",
    epilog=EXAMPLES,
    short_help="See where a Python program's time goes.",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
@click.option("-o", "--output", type=Path, metavar="FILE", help="Save it here, for `flame`.")
@click.option(
    "--pid",
    type=click.IntRange(1, 2**31 - 1),
    metavar="PID",
    help="Attach to this process, and leave it running.",
)
@click.option(
    "--duration",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop after this long. A command is then ended.",
)
@click.option("--compare", type=Path, metavar="FILE", help="Compare with this earlier profile.")
@own_option
@click.option("--native", is_flag=True, help="Show the frames of C extensions too. It is slower.")
@click.option(
    "--rate", type=click.IntRange(1, 1000), default=100, metavar="N", help="Samples a second (100)."
)
@click.option("--sudo", is_flag=True, help="Run py-spy, but not the command, as root.")
@click.option("--plain", is_flag=True, help="Print a table: no live view, and no screen.")
@json_option
def command(
    words: tuple[str, ...],
    output: Path | None,
    pid: int | None,
    duration: float | None,
    compare: Path | None,
    plain: bool,
    as_json: bool,
    **sampling: Any,
) -> int:
    """Run COMMAND once, and show which of your own functions its time went to, running or waiting.

    The command keeps its standard input, environment and children. Ctrl-C keeps what was recorded.
    With --json, the command's output goes to standard error.
    """
    from console.cli.printers.profiles.live import live_view
    from recipes.pyspy.profiler import foreground
    from recipes.pyspy.profiler.output import check_writable

    if bool(words) == bool(pid):
        cause = "A command and --pid name two programs." if pid else "There is nothing to profile."
        raise BadInput(cause, "Write `opsconsole profile -- python job.py`, or give only --pid.")
    if sampling["native"] and sys.platform != "linux":
        raise BadInput("py-spy can show native frames only on Linux.", "Leave --native out.")
    before = read_profile(compare) if compare else None
    if output:
        check_writable(output)
    with foreground.interruptions() as interruption:
        session = _start(words, pid, as_json, sampling)
        with live_view(session, wanted=not plain) as refresh:
            foreground.follow(session, interruption, duration, _on_poll(session, refresh))
        recording = session.recording()
        saved = _save(recording.data, output) if recording.data else None

    status = 0 if recording.profile and saved and output in (None, saved) else 1
    if as_json:
        print_json(_fields(recording, before) | {"output": str(saved) if saved else None})
    elif recording.profile:
        may_open = not plain and interruption.number in (0, signal.SIGINT) and _has_terminal()
        _show(recording.profile, before, on_screen=may_open)
    if not recording.profile:
        _say(f"opsconsole: {' '.join(_why_empty(recording))}")
    if how := ending(recording.clock):
        _say(how)
    if saved:
        _say(f"Saved. To open it again: opsconsole flame {shlex.quote(str(saved))}")
    return SIGNAL_STATUS_BASE + interruption.number if interruption.number else status


def _start(
    words: tuple[str, ...], pid: int | None, as_json: bool, sampling: dict[str, Any]
) -> "Session":
    from recipes.pyspy.dependencies import PY_SPY
    from recipes.pyspy.profiler.foreground import require_permission
    from recipes.pyspy.profiler.launcher import original_environment
    from recipes.pyspy.profiler.programs import Attached, Launched
    from recipes.pyspy.profiler.sampler import Options
    from recipes.pyspy.profiler.session import Session

    PY_SPY.require()
    options, attached = Options(**sampling), Attached(pid) if pid else None
    require_permission(pid, sudo=options.sudo)
    stdout = sys.stderr if as_json else None
    return Session(attached or Launched(words, env=original_environment(), stdout=stdout), options)


def _on_poll(session: "Session", refresh: Callable[[], None]) -> Callable[[], None]:
    """A refusal is told at once, so that nobody waits out a long run for nothing."""
    is_told = not session.program.is_ours

    def on_poll() -> None:
        nonlocal is_told
        if not is_told and (denial := session.denial):
            is_told = True
            _say(f"opsconsole: {denial}")
        refresh()

    return on_poll


def _has_terminal() -> bool:
    """Also if the command read a file or a pipe. With /dev/null, nobody is at the keys."""
    try:
        mode, in_front = os.fstat(0).st_mode, os.tcgetpgrp(1) == os.getpgrp()
    except OSError:
        return can_show_screen(input_was_piped=False)
    return can_show_screen(in_front and (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)))


def _save(data: bytes, output: Path | None) -> Path | None:
    """If `output` can't be written, the recording is kept among the recent ones."""
    from recipes.pyspy.profiler.output import save_among_recent

    try:
        if not output:
            return save_among_recent(data)
        write_atomically(output, data)
        return output
    except OSError as error:
        _say(f"opsconsole: {as_problem(error)}")
        return _save(data, None) if output else None


def _fields(recording: "Recording", before: Profile | None) -> fields.Fields:
    if not (profile := recording.profile):
        return fields.fields_without_samples(recording.clock, _why_empty(recording))
    own = own_code(profile)
    found = fields.profile_fields(profile, own)
    if before:
        found |= fields.comparison_fields(before, profile, [own_code(before), own])
    return found


def _why_empty(recording: "Recording") -> list[str]:
    clock = recording.clock
    usual = "The command must start a CPython program that runs for a moment."
    return [f"No Python code was seen in {clock.seconds:.2f} s.", *(clock.warnings or [usual])]


def _show(profile: Profile, before: Profile | None, *, on_screen: bool) -> None:
    """The table comes last, so that it stays on the terminal when the screen has closed."""
    own = own_code(profile)
    lines = tables.own_table(own)
    if before and before.unit == profile.unit:
        lines += ["", *tables.own_comparison_table(own_code(before), own)]
    elif before:
        lines += ["", *tables.comparison_table(before, profile)]
    if on_screen:
        # A Ctrl-C that was meant for the program, and came late, only skips the screen.
        with contextlib.suppress(KeyboardInterrupt):
            _open_screen(profile, before)
    with contextlib.suppress(OSError):
        click.echo("\n".join(lines))


def _open_screen(profile: Profile, before: Profile | None) -> None:
    from console.tui.app import ConsoleApp
    from console.tui.viewers.flame import FlameScreen

    title = profile.clock.command if profile.clock else ""
    ConsoleApp(FlameScreen(before or profile, title, profile if before else None)).show()


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # the terminal may have been closed
        click.echo(printable(text), err=True)
