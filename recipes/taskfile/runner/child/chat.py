"""For graders that call a chat model themselves: the judge's variables, and an `openai` module.

The real package takes most of a second to import and waits between retries, so this small one
stands in for it. It hands each request to the console, which alone has the address and the key.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
import time
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

URL, KEY, MODEL = "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", "JUDGE_MODEL"
CLIENT_OPTIONS = ("timeout", "extra_headers", "extra_query", "extra_body", "stream_options")
ERRORS = (
    "APIStatusError", "APITimeoutError", "AuthenticationError", "BadRequestError",
    "InternalServerError", "NotFoundError", "PermissionDeniedError", "RateLimitError",
)  # fmt: skip
OPTIONAL_FIELDS = frozenset(
    ("content", "finish_reason", "logprobs", "refusal", "tool_calls", "usage", "model", "id")
)


class OpenAIError(Exception):
    pass


class APIError(OpenAIError):
    pass


class APIConnectionError(APIError):
    pass


class Fields(types.SimpleNamespace):
    """A part of a reply, read by attribute."""

    def __getattr__(self, name: str) -> None:
        if name not in OPTIONAL_FIELDS:
            raise AttributeError(name)

    def model_dump(self, **_: Any) -> Any:
        return json.loads(self.model_dump_json())

    def model_dump_json(self, **_: Any) -> str:
        return json.dumps(self, default=vars)


class Relay:
    def __init__(self, ask_console: Callable[[dict[str, Any]], Any]) -> None:
        self._ask_console = ask_console
        self.wanted = False
        """The grader looked for a judge's key or address, and found none."""

    def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        answer = self._ask_console({"ask": "chat", "request": request})
        if "reply" not in answer:
            # A retry would get the same answer, so waiting for one only makes the operator wait.
            time.sleep = lambda _: None
            raise APIConnectionError(answer["error"])
        return dict(answer["reply"])

    def create(self, *, stream: bool = False, **fields: Any) -> Any:
        request = {name: value for name, value in fields.items() if name not in CLIENT_OPTIONS}
        reply = self.complete({**request, **(fields.get("extra_body") or {})})
        if stream:
            reply["choices"] = [{**each, "delta": each["message"]} for each in reply["choices"]]
        result = json.loads(json.dumps(reply), object_hook=lambda each: Fields(**each))
        return iter([result]) if stream else result


def install(ask_console: Callable[[dict[str, Any]], Any], setup: dict[str, Any] | None) -> Relay:
    """With no `setup`, the variables stay unset, as on a machine that has no judge."""
    relay = Relay(ask_console)
    sys.modules["openai"] = openai_module(relay)
    if setup is None:
        note_lookups(relay)
        return relay
    key = os.urandom(16).hex()
    url = serve_http(relay, key) if setup["http"] else "http://judge.invalid/v1"
    os.environ.update({URL: url, KEY: key, MODEL: setup["model"]})
    return relay


def note_lookups(relay: Relay) -> None:
    kind: Any = type(os.environ)
    look_up = kind.__getitem__

    def getitem(self: Any, name: Any) -> Any:
        if name in (URL, KEY):
            relay.wanted = True
        return look_up(self, name)

    kind.__getitem__ = getitem


def openai_module(relay: Relay) -> types.ModuleType:
    class OpenAI:
        def __init__(self, *, api_key: str | None = None, **_: Any) -> None:
            if api_key is None and KEY not in os.environ:
                raise OpenAIError("The api_key option must be set.")
            self.chat = Fields(completions=Fields(create=self._create))

        def _create(self, **fields: Any) -> Any:
            return relay.create(**fields)

        def with_options(self, **_: Any) -> Any:
            return self

        def close(self) -> None:
            """It holds no connection."""

        def __enter__(self) -> Any:
            return self

        def __exit__(self, *_: object) -> None:
            self.close()

    class AsyncOpenAI(OpenAI):
        async def _create(self, **fields: Any) -> Any:
            return relay.create(**fields)

    module = types.ModuleType("openai")
    module.__spec__ = ModuleSpec("openai", None)
    errors = [type(name, (APIError,), {}) for name in ERRORS]
    for each in (OpenAI, AsyncOpenAI, OpenAIError, APIError, APIConnectionError, *errors):
        setattr(module, each.__name__, each)
    return module


def serve_http(relay: Relay, key: str) -> str:
    """For graders that post to the judge's address with another library. Gives that address."""
    from http.server import BaseHTTPRequestHandler
    from socketserver import TCPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            try:
                if self.headers.get("Authorization") != f"Bearer {key}":
                    status, reply = 401, {"error": {"message": f"Send the key in {KEY}."}}
                else:
                    status, reply = 200, relay.complete(json.loads(body))
            except (ValueError, OpenAIError) as error:
                status, reply = 400, {"error": {"message": str(error)}}
            data = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(data)

        def log_message(self, *_: Any) -> None:
            """The grader's output is its own."""

    server = TCPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}/v1"
