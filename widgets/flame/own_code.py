"""The user's own functions by their time, with the hot lines beside the source."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from recipes.pyspy.own_code.breakdown import Entry, OwnCode
from recipes.pyspy.own_code.caveats import caveats, load_change_notes, load_notes
from recipes.pyspy.own_code.comparison import OwnChange, compare_own
from recipes.pyspy.own_code.wording import amount, ending, gloss, place, verdict
from recipes.pyspy.profiles.model import Function
from widgets.common.keys import bindings
from widgets.common.rows import Rows
from widgets.common.text_block import TextBlock
from widgets.flame.cells import bar, fit_end
from widgets.flame.source import SourceLines

WIDE = 130
MAX_FUNCTIONS = 200
MAX_LIBRARIES, MAX_INNERMOST = 5, 3
MIN_LIBRARY_SHARE = 0.02
BAR_WIDTH = 8
PLACE_WIDTH = 22


class Line(NamedTuple):
    text: Content
    function: Function
    entry: Entry | None
    """None for a function that only the other profile has."""


class OwnCodeView(Widget):
    DEFAULT_CSS = """
    OwnCodeView {
        height: 1fr;
        #panes { height: 1fr; }
        #list { height: auto; max-height: 55%; }
        #columns { height: 1; background: $panel; text-style: bold; text-wrap: nowrap; }
        Rows { height: auto; max-height: 42vh; }
        SourceLines { height: 1fr; }
        #caveats { height: auto; max-height: 35%; padding: 0 1; color: $text-warning; }
        &.-beside #panes { layout: horizontal; }
        &.-beside #list { width: 11fr; height: 1fr; max-height: 100%; }
        &.-beside Rows { height: 1fr; max-height: 100%; }
        &.-beside SourceLines { width: 9fr; }
    }
    """
    BINDINGS = bindings("OwnCodeView")

    def __init__(self, source_root: Path | None = None) -> None:
        super().__init__()
        self.rows = Rows()
        self.source = SourceLines(source_root)
        self.lines: list[Line] = []
        self.unfolded = False
        self._own: OwnCode | None = None
        self._changes: list[OwnChange] | None = None
        self._shows_before = False
        self._columns = Static(id="columns", markup=False)
        self._caveats = TextBlock(id="caveats")

    def compose(self) -> ComposeResult:
        with Container(id="panes"):
            yield Vertical(self._columns, self.rows, id="list")
            yield self.source
        yield self._caveats

    def focus(self, scroll_visible: bool = True) -> "OwnCodeView":
        self.rows.focus(scroll_visible)
        return self

    @property
    def selected(self) -> Function | None:
        line = self._line
        return line.function if line else None

    def show(self, own: OwnCode, compared: tuple[OwnCode, OwnCode] | None = None) -> None:
        """`compared` is before and after, of which `own` is one."""
        self._own = own
        self._changes = compare_own(*compared) if compared else None
        self._shows_before = bool(compared and own is compared[0])
        self.unfolded |= not own.entries
        self.source.format_weight = partial(amount, own.profile)
        failure = ending(own.profile.clock) if own.profile.clock else ""
        load = load_notes(own.profile)
        if compared:
            load = load_change_notes(compared[0].profile, compared[1].profile)
        notes = [f"! {each}" for each in (failure, *caveats(own), *load) if each]
        self._caveats.update("\n".join(notes))
        self._caveats.display = bool(notes)
        self._list()

    def select(self, function: Function | None) -> None:
        found = (at for at, line in enumerate(self.lines) if line.function == function)
        self.rows.highlighted = next(found, self.rows.highlighted)

    def action_unfold(self) -> None:
        self.unfolded = not self.unfolded
        at = self.rows.highlighted or 0
        above = (line for line in reversed(self.lines[: at + 1]) if not self._is_library(line))
        owner = next(above, None)
        self._list()
        self.select(owner.function if owner else None)

    def action_switch(self) -> None:
        (self.source if self.rows.has_focus else self.rows).focus()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= WIDE, "-beside")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        self._show_source()

    @property
    def _line(self) -> Line | None:
        at = self.rows.highlighted
        return self.lines[at] if at is not None and at < len(self.lines) else None

    def _is_library(self, line: Line) -> bool:
        own = self._own
        return bool(own and line.entry and line.entry not in (*own.entries, own.outside))

    def _show_source(self) -> None:
        entry = self._line.entry if self._line else None
        if entry:
            self.source.show(entry.located, entry.profile.saved_at)
        elif line := self._line:
            self.source.show(Function(line.function.name, line.function.file))
        else:
            self.source.show(None)

    def _list(self) -> None:
        assert self._own
        own, profile = self._own, self._own.profile
        if self._changes is None:
            whole = "Time" if profile.unit == "seconds" else profile.unit.title()
            split = f"{'Running':>9}{'Waiting':>9}" if profile.clock else ""
            self._columns.update(f"{whole:>9}{split} {'Share':>4} {'':{BAR_WIDTH}} Function")
            entries = [
                *own.entries[:MAX_FUNCTIONS],
                *([own.outside] if own.outside.charges else []),
            ]
            tops = [Line(self._timed(each, "", "bold"), each.function, each) for each in entries]
        else:
            self._columns.update(f"{'Before':>9}{'After':>9}{'Change':>9}  {'':12}Function")
            tops = [self._changed(change) for change in self._changes[:MAX_FUNCTIONS]]
        self.lines = [line for top in tops for line in (top, *self._libraries(top.entry))]
        self.rows.show_rows([(line.text, _place(line)) for line in self.lines])
        self._show_source()

    def _libraries(self, entry: Entry | None) -> Iterator[Line]:
        if not (entry and self.unfolded):
            return
        least = MIN_LIBRARY_SHARE * entry.time.total
        for called in entry.libraries[:MAX_LIBRARIES]:
            if called.time.total >= least:
                yield Line(self._timed(called, "└ "), called.function, called)
                for inner in called.innermost[:MAX_INNERMOST]:
                    if inner.time.total >= least:
                        yield Line(self._timed(inner, "  … "), inner.function, inner)

    def _timed(self, entry: Entry, indent: str, style: str = "$text-muted") -> Content:
        profile, time = entry.profile, entry.time
        total = f"{amount(profile, time.total):>9}"
        name = (f" {indent}{entry.function.label}{gloss(entry.function)}", style)
        if self._changes is not None:
            return Content.assemble(
                ((total if self._shows_before else f"{total:>18}").ljust(40), style), name
            )
        parts: list[str | tuple[str, str]] = [(total, style)]
        for weight, colour in zip(time, ("$text-error", "$text-primary"), strict=True):
            if profile.clock:
                is_seen = weight >= 0.001 * profile.weight
                parts.append((f"{amount(profile, weight) if is_seen else '':>9}", colour))
        largest = max(self._largest, time.total)
        drawn = bar(time.total / largest, BAR_WIDTH)
        running = round(len(drawn.rstrip()) * time.running / time.total)
        parts += [f" {entry.percent:4.0f}% ", (drawn[:running], "$text-error")]
        return Content.assemble(*parts, (drawn[running:], "$text-primary"), name)

    @property
    def _largest(self) -> float:
        return self._own.entries[0].time.total if self._own and self._own.entries else 0.0

    def _changed(self, change: OwnChange) -> Line:
        assert self._own
        profile, moved = self._own.profile, change.difference
        colour = "$text-error" if moved.change > 0 else "$text-success"
        text = Content.assemble(
            f"{amount(profile, moved.before):>9}{amount(profile, moved.after):>9}",
            (
                f"{amount(profile, moved.change, '+'):>9}  {verdict(moved):<12}",
                "$text-muted" if moved.is_noise else colour,
            ),
            (change.function.label + gloss(change.function), "" if moved.is_noise else "bold"),
        )
        entry = change.before if self._shows_before else change.after
        return Line(text, entry.function if entry else change.function, entry)


def _place(line: Line) -> str:
    hottest = next(iter(line.entry.lines), None) if line.entry else None
    parts = place(line.function, hottest).split("/")
    kept = parts[-2:] if parts[-1].startswith("__") else parts[-1:]
    return fit_end("/".join(kept), PLACE_WIDTH).rstrip()
