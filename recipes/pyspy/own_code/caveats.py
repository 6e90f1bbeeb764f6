"""What a reader has to know before trusting the own-code view."""

import math
import re

from recipes.core.system.text import counted
from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.profiles.comparison import load_ratio
from recipes.pyspy.profiles.model import Profile

MIN_SAMPLES = 100
MIN_ASYNCIO_PERCENT = 5
MIN_IDLE_PERCENT = 5
MIN_QUEUED_SHARE = 0.25
MIN_LOAD_RATIO = 1.2

_EVENT_LOOP = re.compile(r"(^|[/\\])asyncio[/\\](base_events|runners)\.py$")
_LOOP_WAIT = re.compile(r"(^|[/\\])(selectors|asyncio[/\\]runners)\.py$")


def caveats(own: OwnCode) -> list[str]:
    profile, clock = own.profile, own.profile.clock
    found = list(clock.warnings) if clock else []
    if profile.sample_count < MIN_SAMPLES:
        points = min(100, round(100 / math.sqrt(max(profile.sample_count, 1))))
        found.append(
            f"Too few samples ({counted(profile.sample_count, 'sample')}): a share may be off by "
            f"{points} points. Give the program more work, or record for longer."
        )
    if not own.entries:
        found.append("No code of your own was seen. Name its folder or package with --own.")
    if (percent := _event_loop_percent(own)) >= MIN_ASYNCIO_PERCENT:
        found.append(
            f"asyncio's event loop waited for {profile.amount(percent)}. A task that awaits is on "
            "no stack, so that time is charged to the line that runs the loop, not to the `await`."
        )
    if clock and clock.idle_seconds * 100 >= MIN_IDLE_PERCENT * profile.weight:
        found.append(
            f"Left out: {clock.idle_seconds:,.2f} s in which threads waited for work, or for other "
            "threads or processes."
        )
    if not clock and profile.unit != "bytes":
        found.append(
            "This file doesn't tell running from waiting, and may leave waiting out. "
            "`opsconsole profile` records both."
        )
    return found


def load_notes(profile: Profile) -> list[str]:
    if (share := profile.queued_share or 0) < MIN_QUEUED_SHARE:
        return []
    return [f"The processors were busy: {share:.0%} of the running time was spent in their queue."]


def load_change_notes(before: Profile, after: Profile) -> list[str]:
    ratio = load_ratio(before, after)
    if (factor := max(ratio, 1 / ratio)) < MIN_LOAD_RATIO:
        return []
    return [
        f"The processors were busier in the {'second' if ratio > 1 else 'first'} run, where the "
        f"same work took about {factor:.1f}× as long. A function's change within that is noise."
    ]


def _event_loop_percent(own: OwnCode) -> float:
    profile = own.profile
    loops = {f.id for f in profile.functions if _EVENT_LOOP.search(f.file)}
    waits = {f.id for f in profile.functions if _LOOP_WAIT.search(f.file)}
    weight = sum(
        weight
        for thread in (profile.threads if loops else ())
        for position, weight in thread.by_stack.items()
        if (stack := profile.stacks[position])
        and stack[-1] in waits
        and not loops.isdisjoint(stack)
    )
    return weight / profile.weight * 100
