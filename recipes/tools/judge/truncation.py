"""Telling that a server dropped part of a request, from its count of the tokens that it read.

In silence, Ollama drops the start of a request that is longer than its context, and the pictures
for a model that takes none.
"""

import json
import secrets
from collections.abc import Callable
from typing import Any

from recipes.core.system.problems import Problem

Request = dict[str, Any]
Messages = list[dict[str, Any]]
MIN_TOKENS_PER_PICTURE = 16
PADDING_WORDS = 16
CONTEXT_STEP, CONTEXT_SLACK = 1024, 8


def require_whole(request: Request, reply: str, send: Callable[[Request], str]) -> None:
    """Raise a `Problem` if `reply` answers less than `request`. It may `send` two more."""
    tokens, is_ollama = _usage(reply)
    if not tokens:
        return

    def count(messages: Messages) -> int:
        caps = {name: 1 for name in ("max_tokens", "max_completion_tokens") if name in request}
        return _usage(send(request | caps | {"messages": messages}))[0]

    messages = request["messages"]
    parts = [part for message in messages for part in _parts(message)]
    for_pictures = MIN_TOKENS_PER_PICTURE * sum("image_url" in part for part in parts)
    words = sum(len(str(part.get("text", "")).split()) for part in parts)
    is_cut = tokens < words // 2 + for_pictures  # far fewer than any tokenizer makes of it
    fills_a_context = (tokens + CONTEXT_SLACK) % CONTEXT_STEP <= 2 * CONTEXT_SLACK
    if not is_cut and (is_ollama or fills_a_context):
        # If the start is being dropped, more words there add nothing to the count.
        is_cut = 0 < count(_padded(messages)) < tokens + PADDING_WORDS
    if is_cut:
        raise Problem(
            f"the server read only {tokens:,} tokens of the request, so the model did not see all "
            "of it; give it a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH=16384)"
        )
    if is_ollama and for_pictures and tokens < count(_text_only(messages)) + for_pictures:
        raise Problem("the model was not shown the pictures; choose one that has vision")


def _usage(reply: str) -> tuple[int, bool]:
    """The tokens of the request that were read, or 0 if unknown; and whether Ollama answered."""
    try:
        document = json.loads(reply)
        tokens = int(document["usage"]["prompt_tokens"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return 0, False
    return max(tokens, 0), document.get("system_fingerprint") == "fp_ollama"


def _parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _text_only(messages: Messages) -> Messages:
    return [
        message | {"content": [part for part in _parts(message) if "image_url" not in part]}
        for message in messages
    ]


def _padded(messages: Messages) -> Messages:
    first = next((n for n, each in enumerate(messages) if each.get("role") != "system"), 0)
    padding = " ".join(secrets.token_hex(1) for _ in range(2 * PADDING_WORDS))  # in no cache
    return [*messages[:first], {"role": "user", "content": padding}, *messages[first:]]
