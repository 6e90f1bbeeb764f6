"""Someone's Markdown as part of a page: formatted, but unable to load, run or lead anywhere."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from recipes.core.system.redaction import redact
from recipes.core.system.text import printable

LEVELS_ABOVE = 2  # the page's title, and its section's


def rendered(text: str, anchors: Mapping[str, str]) -> Markup:
    """A link or an image that names one of `anchors` leads there. Any other becomes text."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    tokens = markdown.parse(redact(printable(text)))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + LEVELS_ABOVE)}"
        if token.children:
            token.children = _disarmed(token.children, anchors)
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


def _disarmed(tokens: list[Token], anchors: Mapping[str, str]) -> list[Token]:
    kept: list[Token] = []
    closing: list[Token] = []
    for token in tokens:
        if token.type == "link_close":
            kept += closing
        elif token.type in ("link_open", "image"):
            target = unquote(str(token.attrs.get("href") or token.attrs.get("src") or ""))
            if anchor := anchors.get(PurePosixPath(target).name):
                kept.append(Token("link_open", "a", 1, attrs={"href": f"#{anchor}"}))
                end = [Token("link_close", "a", -1)]
            else:
                end = [_text(f" ({target})")] * (token.markup != "autolink")
            if token.type == "image":
                kept += [_text(token.content or PurePosixPath(target).name), *end]
            else:
                closing = end
        else:
            kept.append(token)
    return kept


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
