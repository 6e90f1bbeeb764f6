"""Splitting a psql script into comments and statements, even if some have syntax errors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>--[^\r\n]*|/\*)
      | (?P<meta>\\[^\r\n]*)
      | (?P<end>;)
      | (?P<dollar>\$(?:[^\W\d]\w*+)?\$)
      | [eE]'(?:[^'\\]++|\\.|'')*+'? | '[^']*+'? | "[^"]*+"?
      | \w[\w$]*+ | [^\s\w;'"$\\/-]++ | \S""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")


class Fragment(NamedTuple):
    """A comment between statements, or a statement without its semicolon."""

    is_comment: bool
    start: int
    end: int


def split_script(text: str, at: int = 0, *, keep_meta: bool = False) -> Iterator[Fragment]:
    """A psql meta-command ends a statement, as `\\g` does, and is left out unless kept."""
    start: int | None = None
    end = at
    while token := _TOKEN.search(text, at):
        at = token.end()
        if token.lastgroup in ("end", "meta"):
            if start is not None:
                yield Fragment(False, start, end)
            if keep_meta and token.lastgroup == "meta":
                yield Fragment(False, token.start(), at)
            start = None
            continue
        closing: int | None = at
        if token[0] == "/*":
            closing = _comment_end(text, at)
        elif token.lastgroup == "dollar":
            found = text.find(token[0], at)
            closing = found + len(token[0]) if found >= 0 else None
        at = closing or len(text)
        if token.lastgroup != "comment" or closing is None:
            start, end = token.start() if start is None else start, at
        elif start is None:
            yield Fragment(True, token.start(), at)
    if start is not None:
        yield Fragment(False, start, end)


def _comment_end(text: str, at: int) -> int | None:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, at):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return None
