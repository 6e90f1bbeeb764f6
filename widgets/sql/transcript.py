"""What was typed at the SQL prompt, and the answers."""

from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual.widgets import RichLog

from recipes.core.system.text import printable
from recipes.postgres.plans import units
from recipes.postgres.teaching.prompt.sql_results import (
    MAX_PLAN_LINES,
    Explained,
    Note,
    Result,
    Rows,
)

MAX_LINE_LENGTH = 2000


class Transcript(RichLog):
    """Sentences wrap. Tables and plans keep their lines, and scroll sideways."""

    DEFAULT_CSS = """
    Transcript {
        overflow: scroll scroll; background: transparent; scrollbar-size: 1 1;
        scrollbar-background: $background; scrollbar-corner-color: $background;
    }
    Transcript:focus { background-tint: transparent; }
    """

    def __init__(self) -> None:
        super().__init__(max_lines=MAX_PLAN_LINES + 1000, min_width=1, wrap=True)

    def say(self, text: str, colour: str = "") -> None:
        """`colour` is a variable of the theme, such as `text-error`."""
        style = self.app.theme_variables[colour] if colour else ""
        # While it is hidden it has no width of its own to wrap at.
        width = self.container_size.width or self.screen.size.width
        self.write(Text(printable(text[: 5 * MAX_LINE_LENGTH]), style), width=max(20, width - 3))

    def show(self, result: Result) -> None:
        if isinstance(result, Note):
            self.say(result.text)
            return
        lines = result.text.splitlines() if isinstance(result, Explained) else table_lines(result)
        lines = [units.printable(line[:MAX_LINE_LENGTH]) for line in lines]
        self.write(Text("\n".join(lines)), width=max(map(cell_len, lines), default=1))


def table_lines(result: Rows) -> list[str]:
    count = units.counted(len(result.rows), "row")
    if result.more:
        count = f"the first {count}; the query was stopped there"
    elif result.ms is not None:
        count += f", {units.duration(result.ms)}"
    if not result.columns:
        return [f"({count})"]
    cells = [
        ["NULL" if cell is None else units.printable(cell) for cell in row]
        for row in (result.columns, *result.rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    head, *body = (" │ ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
    return [head, "─┼─".join("─" * width for width in widths), *body, f"({count})"]
