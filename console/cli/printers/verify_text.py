"""What `verify` prints."""

import textwrap
from collections import Counter

import click

from console.cli.terminal import page_width
from recipes.core.system.text import counted, printable
from recipes.core.workspace.artifacts import Origin
from recipes.review.verify.findings import Verification

MARKS: dict[Origin, tuple[str, str]] = {
    "recorded": ("●", "green"),
    "edited": ("◐", "yellow"),
    "outside": ("○", "blue"),
}


def verification_lines(audit: Verification) -> list[str]:
    width = page_width()

    def wrap(text: str, first: str) -> str:
        return textwrap.fill(
            printable(text), width, initial_indent=first, subsequent_indent=" " * len(first),
            break_on_hyphens=False, break_long_words=False,
        )  # fmt: skip

    lines = []
    for name, origin in audit.origins.items():
        mark, colour = MARKS[origin]
        shown = " ".join(printable(name).split())
        lines.append(f"{click.style(f'{mark} {origin:<8}', fg=colour)}  {shown}")
    for file in dict.fromkeys(each.file for each in audit.findings):
        lines += ["", f"{click.style('✗', fg='red')} {click.style(file, bold=True)}"]
        lines += [wrap(each.problem, "  - ") for each in audit.findings if each.file == file]
    lines += ["", *(wrap(note, "? ") for note in audit.unchecked)]
    count, origins = len(audit.findings), Counter(audit.origins.values())
    verdict = f"✗ {counted(count, 'finding')}" if count else "✓ No findings"
    if audit.unchecked and not count:
        verdict = "? No findings in what could be checked"
    files = ", ".join(f"{origins[each]} {each}" for each in MARKS if origins[each]) or "none"
    return [*lines, f"{click.style(verdict, bold=True)}. Files: {files}."]
