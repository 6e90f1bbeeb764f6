"""Telling that a server dropped part of a request, as Ollama does in silence past its context.

It drops the start, where the pictures are, and counts only the tokens that it kept.
"""

import json
import secrets
from collections.abc import Callable
from typing import Any

from recipes.core.system.problems import Problem

Request = dict[str, Any]
LEAST_TOKENS_PER_PICTURE = 16
PADDING_WORDS = 16
CONTEXT_STEP, CONTEXT_SLACK = 1024, 8


def require_whole(request: Request, reply: str, send: Callable[[Request], str]) -> None:
    """Raise a `Problem` if `reply` answers less than `request`. It may `send` one more."""
    tokens, is_ollama = _usage(reply)
    if not tokens:
        return
    is_cut = tokens < _fewest_tokens(request)
    fills_a_context = (tokens + CONTEXT_SLACK) % CONTEXT_STEP <= 2 * CONTEXT_SLACK
    if not is_cut and (is_ollama or fills_a_context):
        # If the start is being dropped, more words there add nothing to the count.
        is_cut = 0 < _usage(send(_padded(request)))[0] < tokens + PADDING_WORDS
    if is_cut:
        raise Problem(
            f"the server read only {tokens:,} tokens of the request, so the model did not see all "
            "of it; use a model that takes pictures, with a longer context "
            "(for Ollama, OLLAMA_CONTEXT_LENGTH=16384)"
        )


def _usage(reply: str) -> tuple[int, bool]:
    """The tokens of the request that were read, or 0 if unknown; and whether Ollama answered."""
    try:
        document = json.loads(reply)
        tokens = int(document["usage"]["prompt_tokens"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return 0, False
    return max(tokens, 0), document.get("system_fingerprint") == "fp_ollama"


def _fewest_tokens(request: Request) -> int:
    """Far fewer than any tokenizer makes of it."""
    words = pictures = 0
    for message in request["messages"]:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            words += len(str(part.get("text", "")).split())
            pictures += "image_url" in part
    return words // 2 + pictures * LEAST_TOKENS_PER_PICTURE


def _padded(request: Request) -> Request:
    messages = list(request["messages"])
    first = next((n for n, each in enumerate(messages) if each.get("role") != "system"), 0)
    padding = " ".join(secrets.token_hex(1) for _ in range(2 * PADDING_WORDS))  # in no cache
    messages.insert(first, {"role": "user", "content": padding})
    caps = {name: 1 for name in ("max_tokens", "max_completion_tokens") if name in request}
    return request | caps | {"messages": messages}
