"""The phrases that the screens and the printed tables share."""

import signal

from recipes.core.system.signals import SIGNAL_STATUS_BASE
from recipes.core.system.text import counted
from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.own_code.files import short_name
from recipes.pyspy.profiles.comparison import Difference, compare_totals
from recipes.pyspy.profiles.model import Clock, Function, Profile, printable


def amount(profile: Profile, weight: float, sign: str = "") -> str:
    """With the same decimals throughout a profile, so that a column can be read down."""
    if profile.unit != "seconds":
        return f"{weight:{sign},.0f}"
    if profile.weight < 0.1:
        return f"{weight * 1000:{sign},.2f} ms"
    return f"{weight:{sign},.{2 if profile.weight < 1000 else 0}f} s"


def place(function: Function, line: int | None = None) -> str:
    line, file = line or function.line, printable(short_name(function.file))
    return f"{file}:{line}" if file and line else file


def gloss(function: Function) -> str:
    """What to put after a name that Python made up."""
    return " (top level)" if function.name == "<module>" else ""


def overview(own: OwnCode, *, brief: bool = False) -> str:
    profile = own.profile
    if not profile.clock:
        return profile.summary
    running = round(100 - (own.waiting_percent or 0))
    parts = [f"{profile.clock.seconds:,.2f} s", f"{running}% running, {100 - running}% waiting"]
    if profile.weight > 1.1 * profile.clock.seconds and len(profile.threads) > 1:
        processes = len({each.name.partition(" Thread ")[0] for each in profile.threads})
        over = f"{processes} processes" if processes > 1 else f"{len(profile.threads)} threads"
        parts[0] += f" ({amount(profile, profile.weight)} over {over})"
    if brief:
        return f"{parts[0]} · {100 - running}% waiting"
    return " · ".join([*parts, counted(profile.sample_count, "sample")])


def ending(clock: Clock) -> str:
    """Empty if the program ran to a good end."""
    if clock.interrupted:
        return "The recording was stopped before the program's end."
    if not (status := clock.exit_status):
        return ""
    names = {SIGNAL_STATUS_BASE + each: f" ({each.name})" for each in signal.Signals}
    return f"The program failed with status {status}{names.get(status, '')}."


def verdict(moved: Difference) -> str:
    if moved.is_noise:
        return "noise"
    if not moved.before or not moved.after:
        return "new" if moved.after else "gone"
    if moved.before >= 2 * moved.after:
        return f"{moved.before / moved.after:,.1f}× less"
    if moved.after >= 2 * moved.before:
        return f"{moved.after / moved.before:,.1f}× more"
    return f"{moved.change / moved.before:+.0%}"


def transition(profile: Profile, moved: Difference) -> str:
    return f"{amount(profile, moved.before)} → {amount(profile, moved.after)} ({verdict(moved)})"


def total_change(before: Profile, after: Profile) -> str:
    if not (moved := compare_totals(before, after)):
        return f"One profile is in {before.unit} and one in {after.unit}: only shares compare."
    what = "On the clock" if before.clock and after.clock else f"All {before.unit}"
    return f"{what}: {transition(after, moved)}"
