"""Renders a user's Markdown for the page, with no raw HTML, remote images or outside links."""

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
            token.children = _without_outside_links(token.children, anchors)
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


def _without_outside_links(tokens: list[Token], anchors: Mapping[str, str]) -> list[Token]:
    safe: list[Token] = []
    closing: list[Token] = []
    for token in tokens:
        if token.type == "link_close":
            safe += closing
        elif token.type in ("link_open", "image"):
            target = unquote(str(token.attrs.get("href") or token.attrs.get("src") or ""))
            if anchor := anchors.get(PurePosixPath(target).name):
                safe.append(Token("link_open", "a", 1, attrs={"href": f"#{anchor}"}))
                end = [Token("link_close", "a", -1)]
            else:
                end = [] if token.markup == "autolink" else [_text(f" ({target})")]
            if token.type == "image":
                safe += [_text(token.content or PurePosixPath(target).name), *end]
            else:
                closing = end
        else:
            safe.append(token)
    return safe


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
