"""A vision judge behind an OpenAI-compatible chat endpoint."""

import base64
import contextlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import SplitResult, urlsplit

from recipes.core.grading.verdicts import JudgeRequest, Verdicts
from recipes.core.system import paths, settings
from recipes.core.system.files import MB, decode_for_display
from recipes.core.system.problems import BadInput, Problem
from recipes.core.system.text import printable
from recipes.tools.capture import images
from recipes.tools.judge.replies import Malformed, answers_in, error_in, ran_out_of_tokens
from recipes.tools.judge.truncation import require_whole

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")
VARIABLES = {"url": "OPENROUTER_BASE_URL", "key": "OPENROUTER_API_KEY", "model": "JUDGE_MODEL"}
TIMEOUT_S = 120
MAX_TOKENS = 4096  # room for a model that reasons before it answers
TRIES = 3
FIRST_WAIT_S = 1.0
MAX_WAIT_S = 20
REPLY_LIMIT = MB
NOTE_LENGTH = 300
REFUSED = (400, 422)
CAPS = {"max_tokens", "max_completion_tokens"}
ADVICE = {401: "check the key", 403: "check the key", 404: "check the address and the model"}


def how_to_configure() -> str:
    return (
        "Set OPENROUTER_BASE_URL, OPENROUTER_API_KEY and JUDGE_MODEL, "
        f"or url, key and model under [judge] in {paths.settings_file()}."
    )


def configured() -> "Endpoint | None":
    """The graders' variables, then the settings file. There is no default."""
    table = settings.section("judge")
    where = f"In {paths.settings_file()}, judge."
    if unknown := sorted(table.keys() - {*VARIABLES, "timeout", "max_tokens"}):
        known = "Use url, key, model, timeout or max_tokens."
        raise BadInput(f"{where}{unknown[0]} is not a setting.", known)
    timeout = table.get("timeout", TIMEOUT_S)
    if not isinstance(timeout, int | float) or not 0 < timeout <= 86_400:
        raise BadInput(f"{where}timeout is not a number of seconds.", "Write timeout = 120.")
    max_tokens = table.get("max_tokens", MAX_TOKENS)
    if type(max_tokens) is not int or max_tokens < 1:
        raise BadInput(f"{where}max_tokens is not a count.", f"Write max_tokens = {MAX_TOKENS}.")
    saved = {name: str(table.get(name, "")).strip() for name in VARIABLES}
    given = {name: os.environ.get(variable, "").strip() for name, variable in VARIABLES.items()}
    if saved["url"] and given["url"] not in ("", saved["url"]):
        saved["key"] = ""  # it belongs to another endpoint
    url, key, model = (given[name] or saved[name] for name in VARIABLES)
    if not (key.isascii() and key.isprintable()):
        raise BadInput("The judge's key has characters that no key has.", "Paste it again.")
    return Endpoint(_address(url), key, model, timeout, max_tokens) if url else None


def _address(url: str) -> SplitResult:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/").removesuffix("/chat/completions")
            return parts._replace(path=f"{path}/chat/completions")
    raise BadInput(
        "The judge's address is not an http or https URL.",
        "OPENROUTER_BASE_URL, or judge.url in the settings, looks like http://127.0.0.1:8080/v1.",
    )


@dataclass(frozen=True)
class Endpoint:
    url: SplitResult = field(repr=False)
    key: str = field(repr=False)
    model: str
    timeout_s: float = TIMEOUT_S
    max_tokens: int = MAX_TOKENS

    @property
    def host(self) -> str:
        return self.url.netloc.rpartition("@")[2]

    @property
    def name(self) -> str:
        return f"{self.model or 'the model'} at {self.host}"

    def ask(self, request: JudgeRequest) -> Verdicts:
        """Any failure is a failed verdict that names its cause, as the graders expect."""
        try:
            return Verdicts(self._answers(request), "vlm", "judge", self.model or self.host)
        except Problem as problem:
            return Verdicts({}, "failed", "judge", self._note(problem))

    def ask_json(self, text: str, schema: dict[str, Any], read: Callable[[str], T]) -> T:
        """Ask for an answer of this shape. `read` takes the response, or raises `Malformed`."""
        answer_format = {"name": "answer", "strict": True, "schema": schema}
        try:
            return self._complete(
                [{"type": "text", "text": text}],
                {"type": "json_schema", "json_schema": answer_format},
                read,
            )
        except Problem as problem:
            raise Problem(f"The judge failed: {self._note(problem)}.") from None

    def _note(self, problem: Problem) -> str:
        note = " ".join(printable(self.without_secrets(problem.cause)).split())
        return note[:NOTE_LENGTH].rstrip(".")

    def without_secrets(self, text: str) -> str:
        """Servers quote the key in their error messages."""
        for secret in filter(None, (self.key, self.url.password, self.url.query)):
            text = text.replace(secret, "***")
        return text

    def _answers(self, request: JudgeRequest) -> dict[str, float]:
        read = partial(answers_in, keys=list(request.questions))
        return self._complete(_content(request), _answer_format(request), read)

    def _complete(
        self, content: list[dict[str, Any]], answer_format: dict[str, Any], read: Callable[[str], T]
    ) -> T:
        fields: dict[str, Any] = {"messages": [{"role": "user", "content": content}]}
        fields |= {"model": self.model} if self.model else {}
        extras: dict[str, Any] = {"temperature": 0, "response_format": answer_format}
        tries = 0
        while True:
            reply, body = self.post(fields | extras)
            status = reply.status_code
            if status in REFUSED and extras:  # not every model takes them
                extras = {}
                continue
            tries += 1
            if reply.is_success:
                try:
                    return read(body)
                except Malformed:
                    if ran_out_of_tokens(body):
                        raise Problem(
                            f"the model gave no verdict within {self.max_tokens:,} tokens; "
                            "raise max_tokens under [judge] in the settings"
                        ) from None
                    if tries > 1:
                        raise
                    continue
            asked = reply.headers.get("Retry-After", "")
            wait = float(asked) if asked.isdecimal() else FIRST_WAIT_S * tries
            if not (status == 429 or status >= 500) or tries == TRIES or wait > MAX_WAIT_S:
                raise Problem(_http_error(status, wait, error_in(body)))
            time.sleep(wait)

    def post(self, request: dict[str, Any]) -> tuple["httpx.Response", str]:
        """Send it with a cap on the answer's tokens. Raises if the model saw only a part of it."""
        sent = request if CAPS & request.keys() else request | {"max_tokens": self.max_tokens}
        reply, body = self._send(sent)
        if sent is not request and reply.status_code in REFUSED and "max_completion_tokens" in body:
            sent = request | {"max_completion_tokens": self.max_tokens}  # OpenAI's newer name
            reply, body = self._send(sent)
        if reply.is_success:
            require_whole(sent, body, lambda padded: self._send(padded)[1])
        return reply, body

    def _send(self, request: dict[str, Any]) -> tuple["httpx.Response", str]:
        import httpx

        timed_out = Problem(f"timeout: no answer from {self.host} within {self.timeout_s:g} s")
        deadline = time.monotonic() + self.timeout_s
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        body = bytearray()
        try:
            with httpx.stream(
                "POST",
                self.url.geturl(),
                content=json.dumps(request),
                headers=headers,
                timeout=self.timeout_s,
                # Screenshots for a server on this machine must not go through a proxy.
                trust_env=self.url.hostname not in ("localhost", "127.0.0.1", "::1"),
            ) as reply:
                # Gateways send blanks while they wait, so httpx's own timeout would never come.
                for piece in reply.iter_bytes():
                    body += piece
                    if time.monotonic() > deadline:
                        raise timed_out
                    if len(body) > REPLY_LIMIT:
                        raise Malformed(f"it is longer than {REPLY_LIMIT // MB} MB")
        except httpx.TimeoutException:
            raise timed_out from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Problem(f"can't reach {self.host}: {error}") from None
        return reply, decode_for_display(bytes(body))


def _http_error(status: int, wait_s: float, message: str) -> str:
    if status == 429:
        return f"rate limit, HTTP 429: ask again in {wait_s:g} s or more; {message}".rstrip("; ")
    advice = "it redirects; set the final address" if status < 400 else ADVICE.get(status, "")
    return f"HTTP {status}: " + ("; ".join(filter(None, (advice, message))) or "no reason given")


def _content(request: JudgeRequest) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    for name, data in request.pictures:
        parts.append({"type": "text", "text": f"Picture {name}:"})
        parts.append({"type": "image_url", "image_url": {"url": _data_url(name, data)}})
    paragraphs = [
        request.text and f"The text to judge:\n<text>\n{request.text}\n</text>",
        request.instruction,
        "Decide each item from what is above alone. Give 1 if it clearly holds, and 0 otherwise.",
        "\n".join(f"{key}: {question}" for key, question in request.questions.items()),
        "Reply with one JSON object that has each item's key and its 0 or 1, and nothing else.",
    ]
    return [*parts, {"type": "text", "text": "\n\n".join(filter(None, paragraphs))}]


def _data_url(name: str, data: bytes) -> str:
    try:
        image = images.pixels(data)
    except images.TooLarge as problem:
        raise Problem(f"{name} was not sent. {problem.cause}") from None
    except BadInput:
        raise Problem(f"{name} is not an image that can be sent; capture it again") from None
    kind = "jpeg" if data.startswith(b"\xff\xd8") else "png"
    if kind == "png" and not data.startswith(b"\x89PNG"):
        data = images.as_png(image)
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _answer_format(request: JudgeRequest) -> dict[str, Any]:
    schema = {
        "type": "object",
        "properties": {key: {"type": "integer", "enum": [0, 1]} for key in request.questions},
        "required": list(request.questions),
        "additionalProperties": False,
    }
    named = {"name": "verdicts", "strict": True, "schema": schema}
    return {"type": "json_schema", "json_schema": named}
