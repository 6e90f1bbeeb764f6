"""Finding the verdicts in whatever a chat endpoint sends back.

Messages quote the reply whole: the caller cuts them short, once it has taken the key out.
"""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from recipes.core.system.problems import Problem

WORDS = {"1": 1.0, "yes": 1.0, "true": 1.0, "0": 0.0, "no": 0.0, "false": 0.0}
MAX_OBJECTS = 200


class Malformed(Problem):
    def __init__(self, cause: str) -> None:
        super().__init__(f"malformed answer: {cause}")


def answers_in(body: str, keys: Sequence[str]) -> dict[str, float]:
    """0 or 1 for every key. Raises `Malformed` if a key has no answer."""
    message = _message_text(body).rpartition("</think>")[2]
    found = [each for each in _objects(message) if any(key in each for key in keys)]
    if not found:
        raise Malformed(f"no JSON verdicts in: {message.strip() or 'an empty message'}")
    answers = {key: _answer(found[0].get(key)) for key in keys}
    if missing := [key for key, answer in answers.items() if answer is None]:
        raise Malformed(f"no 0 or 1 for {', '.join(missing)}")
    return {key: answer or 0.0 for key, answer in answers.items()}


def objects_in(body: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in the model's answer, last first."""
    return _objects(_message_text(body).rpartition("</think>")[2])


def error_in(body: str) -> str:
    match _json(body):
        case {"error": {"message": str(text)}} | {"error": str(text)} | {"message": str(text)}:
            return text
    return "" if body.lstrip().startswith("<") else body


def ran_out_of_tokens(body: str) -> bool:
    match _json(body):
        case {"choices": [{"finish_reason": "length"}, *_]}:
            return True
    return False


def _json(body: str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _message_text(body: str) -> str:
    match _json(body):
        case {"choices": [{"message": {"content": str(text)}}, *_]}:
            return text
        case {"choices": [{"message": {"content": list(parts)}}, *_]}:
            return "".join(str(each.get("text", "")) for each in parts if isinstance(each, dict))
        case {"choices": [{"message": {"refusal": str(text)}}, *_]}:
            raise Problem(f"the model refused: {text}")
        case {"error": _}:  # gateways report a provider's failure with status 200
            raise Problem(f"the server reported: {error_in(body)}")
    raise Malformed("it is not a chat completion")


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in prose or a code block, last first: a model may correct itself."""
    start = len(text)
    for _ in range(MAX_OBJECTS):
        if (start := text.rfind("{", 0, start)) < 0:
            return
        with contextlib.suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(text, start)[0]


def _answer(value: object) -> float | None:
    if isinstance(value, dict):
        value = value.get("score")
    if isinstance(value, int | float) and 0 <= value <= 1:
        return float(value >= 0.5)
    return WORDS.get(value.strip().lower()) if isinstance(value, str) else None
