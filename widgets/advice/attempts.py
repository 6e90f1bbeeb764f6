"""The table of every index that was tried, and what became of each."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.plans.units import duration, printable, size
from widgets.common.marks import COLOURS, mark


class AttemptTable(OptionList):
    """One row for each trial: a line of figures, and under it the whole DDL, wrapped."""

    DEFAULT_CSS = """
    AttemptTable {
        height: auto; background: transparent; scrollbar-size: 1 1; scrollbar-gutter: stable;
    }
    AttemptTable:focus { background-tint: transparent; }
    AttemptTable > .option-list--option-highlighted { text-style: none; }
    AttemptTable:focus > .option-list--option-highlighted {
        background: $primary 45%; color: $foreground;
    }
    AttemptTable:nocolor > .option-list--option-highlighted { text-style: reverse; }
    """

    @dataclass
    class Highlighted(Message):
        """The cursor moved to this trial."""

        trial: Trial

    @dataclass
    class Chosen(Message):
        """Asks for `trial.plan` to be opened beside `trial.plan_before`."""

        trial: Trial

    def __init__(self, id: str | None = None, *, show_query: bool = False) -> None:
        super().__init__(id=id, compact=True)
        self.trials: tuple[Trial, ...] = ()
        self._show_query = show_query

    @property
    def selected(self) -> Trial | None:
        return None if self.highlighted is None else self.trials[self.highlighted]

    def show(self, trials: Sequence[Trial]) -> None:
        """List them, oldest first. When they change, the cursor goes to the newest."""
        if tuple(trials) == self.trials:
            return
        self.trials = tuple(trials)
        self.set_options(self._rows())
        self.highlighted = len(trials) - 1 if trials else None

    def _rows(self) -> list[Content]:
        width = self.scrollable_content_region.width or 78
        return [_row(trial, self._show_query, width) for trial in self.trials]

    def on_resize(self) -> None:
        for index, row in enumerate(self._rows()):
            self.replace_option_prompt_at_index(index, row)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        if self.selected:
            self.post_message(self.Highlighted(self.selected))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        for trial in self.trials[event.option_index :][:1]:
            self.post_message(self.Chosen(trial))


def explanation(trial: Trial) -> Content:
    """The diagnosis in words, and under it what to think about next."""
    diagnosis = trial.diagnosis
    return Content.assemble(
        (f"{printable(trial.query)} {diagnosis.label}. ", f"bold {COLOURS[diagnosis.status]}"),
        printable(diagnosis.text),
        (f"\n{printable(diagnosis.next_step)}" if diagnosis.next_step else "", "$text-primary"),
    )


def _row(trial: Trial, show_query: bool, width: int) -> Content:
    diagnosis, status = trial.diagnosis, trial.diagnosis.status
    times = "not timed"
    if trial.before_ms is not None and trial.after_ms is not None:
        times = f"{duration(trial.before_ms)} → {duration(trial.after_ms)}"
        if diagnosis.verdict is Verdict.IGNORED:  # two times of one plan differ only by noise
            times = f"still {duration(min(trial.before_ms, trial.after_ms))}"
    ddl = textwrap.fill(printable(" ".join(trial.ddl.split())), max(width - 2, 10))
    return Content.assemble(
        mark(status),
        (f" {printable(trial.query)}" if show_query else "", "bold"),
        (f" {diagnosis.verdict.label:<7}", f"bold {COLOURS[status]}"),
        f" {'used' if trial.used else 'unused':<6} {times:>19} {size(trial.size_bytes / 1024):>8}",
        (f"  {diagnosis.cause.label}" if diagnosis.cause else "", "bold"),
        ("\n" + textwrap.indent(ddl, "  "), "$text-muted"),
    )
