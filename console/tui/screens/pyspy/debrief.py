"""The debrief of a search for hotspots."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.content import Content
from textual.widget import Widget

from console.tui.screens.debrief import Page, heading, method, objections, row
from recipes.core.system.text import printable
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.teaching.debrief import Debrief
from recipes.pyspy.teaching.record import FixResult
from widgets.common.marks import mark
from widgets.common.text_block import TextBlock

PICKED_BY = {"operator": "By you.", "hint": "From a hint.", "autopilot": "By the autopilot."}
Rows = list[tuple[str, list[tuple[str, str]]]]


def read_page(workspace: Workspace) -> Page:
    if not (debrief := Debrief.of(workspace)):
        return _too_early
    hotspots = [
        (f"#{number} · {function.label}", list(debrief.facts(function)))
        for number, function in enumerate(debrief.profile.top(3), 1)
    ]
    return partial(_page, debrief, list(debrief.objections()), hotspots)


def _too_early(warnings: Sequence[str]) -> Iterator[Widget]:
    yield heading("Nothing to look back on yet")
    yield TextBlock('The hotspots appear here once you have picked them in "Read the graph".')
    yield from method("pyspy-method")


def _page(
    debrief: Debrief, found: Sequence[str], hotspots: Rows, warnings: Sequence[str]
) -> Iterator[Widget]:
    yield from objections([*found, *warnings])
    for title, facts in hotspots:
        yield heading(title)
        yield from (row(label, text) for label, text in facts)
    if debrief.picks:
        yield heading("Your picks")
        names = ", ".join(each.label for each in debrief.picks)
        yield row("Kept", f"{names}. {PICKED_BY.get(debrief.picked_by, '')}")
        for number, reason in enumerate(debrief.record.wrong_picks):
            yield row("" if number else "Wrong", reason)
    yield heading("The fix")
    for number, fix in enumerate(debrief.record.fixes):
        yield row("" if number else "Tried", _attempt(fix))
    if debrief.record.fixes:
        yield row("Kept in", debrief.record.edited_file)
    else:
        yield TextBlock("None was tried. The last step lets you try one on a copy.")
    yield from method("pyspy-method")


def _attempt(fix: FixResult) -> Content:
    details = "".join(f"\n{printable(line)}" for line in fix.details)
    status = mark("pass" if fix.gained else "fail")
    return Content.assemble(status, f" {printable(fix.headline)}", (details, "$foreground 65%"))
