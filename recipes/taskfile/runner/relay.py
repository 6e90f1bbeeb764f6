"""Passing a grader's calls on to a judge. The grader never sees the judge's address or key."""

import base64
import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recipes.core.grading.verdicts import Judge, JudgeRequest, Verdicts
from recipes.core.system import paths
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable

if TYPE_CHECKING:
    from recipes.tools.judge.endpoint import Endpoint

MAX_CALLS = 500
ANY_MODEL = "judge"
"""The JUDGE_MODEL that a grader sees. The configured model takes its place."""
CHAT_QUESTION = {"reply": "The grader wants a written reply, which only a judge model can give."}
# Whatever else a request holds could send it, on the user's key, to other models or to the web.
CHAT_FIELDS = (
    "messages", "temperature", "top_p", "seed", "stop", "max_tokens", "max_completion_tokens",
    "response_format", "reasoning", "reasoning_effort", "thinking", "logprobs", "top_logprobs",
)  # fmt: skip


@dataclass(frozen=True)
class ChatRequest(JudgeRequest):
    """A request that the grader wrote itself. `ask` sends it as it is, and saves the reply."""

    body: str = ""


class Relay:
    """The calls of one run."""

    def __init__(self, judge: Judge | None) -> None:
        self._judge = judge
        self._calls = 0
        self.unanswered = False
        """A chat request found no judge."""
        self.failed = False

    def answer(self, message: dict[str, Any]) -> dict[str, Any]:
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise Problem(f"grade() called the judge more than {MAX_CALLS} times.")
        try:
            is_chat = message["ask"] == "chat"
            request = (_chat_request if is_chat else _questions)(message["request"])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            return {"error": f"The request to the judge is malformed: {error!r}"}
        verdicts = self._judge(request) if self._judge else None
        if is_chat:
            return self._reply(request, verdicts)
        verdicts = verdicts or Verdicts({}, "unavailable")
        answers = {key: verdicts.answers.get(key, 0.0) for key in request.questions}
        return {**answers, "judge_method": verdicts.method}

    def _reply(self, request: JudgeRequest, verdicts: Verdicts | None) -> dict[str, Any]:
        if verdicts and verdicts.failed:
            self.failed = True
            return {"error": f"The judge failed: {verdicts.note}"}
        if verdicts and verdicts.source == "judge":
            saved = load_state(_reply_file(request))
            if "reply" in saved:
                return saved
        self.unanswered = True
        return {"error": "No judge was asked."}


def ask(endpoint: "Endpoint", request: JudgeRequest) -> Verdicts:
    """`endpoint.ask`, for a grader's own chat requests too."""
    if not isinstance(request, ChatRequest):
        return endpoint.ask(request)
    try:
        save_state(_reply_file(request), {"reply": _chat(endpoint, request)}, private=True)
    except Problem as problem:
        note = " ".join(printable(endpoint.without_secrets(problem.cause)).split())
        return Verdicts({}, "failed", "judge", note[:300].rstrip("."))
    return Verdicts(dict.fromkeys(request.questions, 1), "vlm", "judge", endpoint.name)


def _chat(endpoint: "Endpoint", request: ChatRequest) -> dict[str, Any]:
    from recipes.tools.judge.replies import error_in

    model = {"model": endpoint.model} if endpoint.model else {}
    response, text = endpoint.post(json.loads(request.body) | model)
    text = endpoint.without_secrets(text)
    if not response.is_success:
        raise Problem(f"HTTP {response.status_code}: {error_in(text) or 'no reason given'}")
    try:
        reply = json.loads(text)
    except (ValueError, RecursionError):
        reply = None
    match reply:
        case {"choices": [{"message": dict()}, *_]}:
            return dict(reply)
    raise Problem(f"its reply is not a chat completion: {error_in(text) or text[:80]}")


def _reply_file(request: JudgeRequest) -> Path:
    return paths.state() / "judge-replies" / f"{request.topic}.json"


def _questions(fields: dict[str, Any]) -> JudgeRequest:
    pictures = tuple((name, base64.b64decode(data)) for name, data in fields.pop("pictures", ()))
    topic = hashlib.sha256(json.dumps(fields).encode()).hexdigest()
    return replace(JudgeRequest(**fields), pictures=pictures, topic=topic)


def _chat_request(fields: dict[str, Any]) -> ChatRequest:
    body = json.dumps({name: fields[name] for name in CHAT_FIELDS if name in fields})
    texts: list[str] = []
    pictures: list[tuple[str, bytes]] = []
    for message in fields["messages"]:
        content = message.get("content") or ""
        parts: list[Any] = [{"text": content}] if isinstance(content, str) else list(content)
        for part in parts:
            if "text" in part:
                texts.append(part["text"])
            elif data := str(part.get("image_url", {}).get("url")).partition(";base64,")[2]:
                pictures.append((f"number {len(pictures) + 1}", base64.b64decode(data)))
    topic = hashlib.sha256(body.encode()).hexdigest()
    return ChatRequest(CHAT_QUESTION, "", tuple(pictures), "\n\n".join(texts), topic, body)
