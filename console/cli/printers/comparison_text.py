"""Attempts side by side, as `check` prints them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.cells import cell_len

from console.cli.columns import fitted, wrapped
from console.cli.terminal import page_width, print_json, status_mark
from recipes.taskfile.benchmark import comparison
from recipes.taskfile.benchmark.comparison import Cell, Row, ScoredAttempt

DIFFERS = "≠"
NARROWEST_NAME, NARROWEST_CELL, WIDEST_CELL = 24, 6, 18
GAP = "  "


def print_comparison(attempts: Sequence[ScoredAttempt], as_json: bool) -> int:
    """Print it, and return the exit status."""
    if as_json:
        print_json(comparison.as_json(attempts))
    else:
        click.echo("\n".join(ComparisonText(attempts, page_width()).lines()))
    return 0 if all(each.card.passed for each in attempts) else 1


class ComparisonText:
    def __init__(self, attempts: Sequence[ScoredAttempt], width: int) -> None:
        self._attempts, self._width = attempts, width
        cards = [each.card for each in attempts]
        self._totals, self._rows = comparison.totals(cards), comparison.rows(cards)
        self._labels = [_label(index) for index in range(len(attempts))]

    def lines(self) -> list[str]:
        parts = (self._legend(), *self._tables(), self._causes(), self._notes())
        return "\n\n".join(filter(None, map("\n".join, parts))).split("\n")

    def _legend(self) -> Iterator[str]:
        for label, each in zip(self._labels, self._attempts, strict=True):
            folder = each.folder
            if folder.is_relative_to(Path.cwd()):
                folder = folder.relative_to(Path.cwd())
            answers = f", with {' and '.join(each.answers)}" if each.answers else ""
            basis = f" ({each.card.basis})" if each.card.basis else ""
            yield from wrapped(f"{folder}{answers}{basis}", self._width, _bold(label) + GAP)

    def _tables(self) -> Iterator[Iterator[str]]:
        """As many attempts in each table as fit."""
        count = len(self._attempts)
        most = max(1, (self._width - 2 - NARROWEST_NAME) // (NARROWEST_CELL + len(GAP)))
        for start in range(0, count, most):
            yield self._table(range(start, min(start + most, count)))

    def _table(self, shown: range) -> Iterator[str]:
        rows = [*self._totals, *self._rows]
        headings = [f"{self._labels[n]} {self._attempts[n].folder.name}" for n in shown]
        longest = max(cell_len(row.name) for row in rows)
        room = self._width - 2 - len(shown) * (NARROWEST_CELL + len(GAP))
        names = max(8, min(longest, room))
        column = (self._width - 2 - names) // len(shown) - len(GAP)
        wanted = max(
            *map(cell_len, headings), *(cell_len(c.text) + 2 for r in rows for c in r.cells)
        )
        column = max(NARROWEST_CELL, min(column, wanted, WIDEST_CELL))

        def line(row: Row) -> str:
            sign = click.style(DIFFERS, fg="yellow", bold=True) if row.differs else " "
            name = click.style(fitted(row.name, names), bold=row.differs or row in self._totals)
            cells = (_cell(row.cells[index], column) for index in shown)
            return GAP.join([f"{sign} {name}", *cells]).rstrip()

        yield _bold(GAP.join([" " * (names + 2), *(fitted(h, column) for h in headings)]).rstrip())
        yield from map(line, self._totals)
        if self._rows:
            yield ""
        yield from map(line, self._rows)
        if shown.stop == len(self._attempts) and self._rows:
            yield ""
            yield from wrapped(self._key(), self._width)

    def _key(self) -> str:
        differing = sum(row.differs for row in self._rows)
        text = f"{DIFFERS} The attempts differ in {differing} of {len(self._rows)} rows."
        if not differing:
            text = "The attempts score the same in every row."
        if any(cell == Cell() for row in self._rows for cell in row.cells):
            text += f" {comparison.ABSENT} The grader did not give that key."
        return text

    def _causes(self) -> Iterator[str]:
        """A cause that several keys or attempts share is told once."""
        groups: dict[tuple[tuple[str, str], ...], list[str]] = {}
        for row in sorted(self._rows, key=lambda row: not row.differs):
            causes = [_cause(cell) for cell in row.cells]
            if told := tuple((", ".join(who), text) for text, who in self._shared(causes).items()):
                groups.setdefault(told, []).append(row.name.strip())
        first_told: dict[tuple[str, str], str] = {}
        for told, names in groups.items():
            yield from map(_bold, wrapped(", ".join(names), self._width))
            for who, text in told:
                first = first_told.setdefault((who, text), names[0])
                said = text if first == names[0] else f"The same cause as {first}."
                yield from wrapped(said, self._width, f"  {who}: ")

    def _shared(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """The labels of the attempts that have each text."""
        found: dict[str, list[str]] = {}
        for label, text in zip(self._labels, texts, strict=True):
            if text:
                found.setdefault(text, []).append(label)
        return found

    def _notes(self) -> Iterator[str]:
        notes: dict[tuple[str, str], list[str]] = {}
        for label, attempt in zip(self._labels, self._attempts, strict=True):
            card = attempt.card
            found = [(status_mark("fail"), card.failure)] if card.failure else []
            if cap := card.binding_cap:
                found.append(("!", f"Held at {cap.limit:.2f}: {cap.reason}."))
            for note in (*found, *(("!", warning) for warning in card.warnings)):
                notes.setdefault(note, []).append(label)
        for (sign, text), who in notes.items():
            yield from wrapped(text, self._width, f"{sign} {', '.join(who)}: ")


def _label(index: int) -> str:
    return chr(ord("A") + index) if index < 26 else str(index + 1)


def _cell(cell: Cell, width: int) -> str:
    mark = status_mark(cell.status) if cell.status else " "
    return f"{mark} {fitted(cell.text, width - 2)}"


def _cause(cell: Cell) -> str:
    return f"{cell.cause} (line {cell.line})" if cell.line else cell.cause


def _bold(text: str) -> str:
    return click.style(text, bold=True)
