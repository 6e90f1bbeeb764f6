import contextlib
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.core.grading.verdicts import JudgeRequest, Verdicts
from recipes.core.system.problems import BadInput, Problem
from recipes.tools.judge import endpoint
from recipes.tools.judge.replies import answers_in
from tests.support.judge_server import KEY, completion
from tests.support.taskfile.task_files import new_user, picture, server, set_up

__all__ = ["new_user", "server"]

REQUEST = JudgeRequest({"a": "Is it teal?", "b": "Is it red?"}, "Look.", (("x.png", picture()),))
AT_ONCE = {"Retry-After": "0"}


def ask(request=REQUEST, **changes):
    return replace(endpoint.configured(), **changes).ask(request)


def test_the_request_and_its_verdict(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)  # through it, the path would be a whole URL
    server.denied = {"b"}
    assert ask() == Verdicts({"a": 1, "b": 0}, "vlm", "judge", "little-eye")
    assert (server.requests[0]["model"], server.pictures()) == ("little-eye", [picture()])
    assert "x.png" in server.parts("text")[0] and "b: Is it red?" in server.parts("text")[1]
    assert KEY not in repr(endpoint.configured())


def test_other_formats_go_as_png_and_other_files_not_at_all(server):
    ask(replace(REQUEST, pictures=(("x.bmp", picture(kind="BMP")),)))
    assert server.pictures()[0].startswith(b"\x89PNG")
    assert "x.png is not an image" in ask(replace(REQUEST, pictures=(("x.png", b"hi"),))).note
    assert len(server.requests) == 1


def test_settings_and_variables(server, monkeypatch):
    monkeypatch.delenv("OPENROUTER_BASE_URL")
    assert endpoint.configured() is None
    monkeypatch.delenv("OPENROUTER_API_KEY")
    set_up(f"[judge]\nurl = '{server.url}/chat/completions/'\nkey = '{KEY}'\nmodel = 'other'")
    assert ask().note == "little-eye"
    monkeypatch.setenv("OPENROUTER_BASE_URL", server.url.replace("v1", "v2"))
    assert endpoint.configured().key == ""
    assert ask().note == "HTTP 404: check the address and the model"


@pytest.mark.parametrize(
    "line",
    [
        "url = 'host:80'",
        "url = 'http://h:x'",
        "base_url = ''",
        "timeout = 0",
        "max_tokens = 0",
        "key = '钥'",
    ],
)
def test_wrong_settings(line):
    set_up(f"[judge]\n{line}")
    with pytest.raises(BadInput, match="judge"):
        endpoint.configured()


@pytest.mark.parametrize(
    "setback", [(429, "", AT_ONCE), (503, "", AT_ONCE), (200, completion("Let me see."))]
)
def test_a_setback_is_tried_again(server, setback):
    server.replies = [setback]
    assert ask().answers == {"a": 1, "b": 1}


def test_a_server_that_takes_no_answer_format(server):
    server.replies = [(400, ""), (200, completion('{"a": 0, "b": 1}'))]
    assert ask().answers == {"a": 0, "b": 1}
    assert server.requests[1].keys() == {"model", "messages", "max_tokens"}


def test_the_answer_is_capped_under_either_name(server):
    server.replies = [(400, "Use 'max_completion_tokens' instead.")]
    assert ask().answers == {"a": 1, "b": 1}
    first, second = server.requests
    assert first["max_tokens"] == second["max_completion_tokens"] == 4096
    assert "max_tokens" not in second
    server.replies = [
        (200, '{"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}')
    ]
    assert "no verdict within 50 tokens" in ask(max_tokens=50).note


@pytest.mark.parametrize(
    ("counts", "fingerprint", "counted"),
    [
        ([900], "other", True),
        ([900, 950, 100], "fp_ollama", True),
        ([4096, 4150], "other", True),
        ([900, 900], "fp_ollama", False),
        ([2050, 2050], "other", False),
        ([20], "other", False),
    ],
)
def test_a_verdict_on_a_request_that_was_cut_short_does_not_count(
    server, counts, fingerprint, counted
):
    yes = json.loads(completion('{"a": 1, "b": 1}')) | {"system_fingerprint": fingerprint}
    server.replies = [(200, json.dumps(yes | {"usage": {"prompt_tokens": n}})) for n in counts]
    verdict = ask()
    assert len(server.requests) == len(counts)
    assert verdict.answers == ({"a": 1, "b": 1} if counted else {})
    assert counted or (verdict.failed and f"read only {counts[0]:,} tokens" in verdict.note)


def test_a_verdict_by_a_model_that_ollama_shows_no_pictures_does_not_count(server):
    yes = json.loads(completion('{"a": 1, "b": 1}')) | {"system_fingerprint": "fp_ollama"}
    server.replies = [
        (200, json.dumps(yes | {"usage": {"prompt_tokens": n}})) for n in (85, 166, 80)
    ]
    verdict = ask()
    assert verdict.failed and "not shown the pictures" in verdict.note
    assert server.pictures() == []


FAILURES = {
    "rate limit, HTTP 429": (429, "", AT_ONCE),
    "ask again in 3600 s": (429, "", {"Retry-After": "3600"}),
    "HTTP 500: out of memory": (500, '{"error": "out of memory"}', AT_ONCE),
    "HTTP 400: no images here": (400, '{"error": {"message": "no images here"}}'),
    "it redirects": (307, "", {"Location": "/elsewhere"}),
    "the server reported: busy": (200, '{"error": {"message": "busy"}}'),
    "not a chat completion": (200, "<html>"),
    "no JSON verdicts in: I like it": (200, completion("I like it")),
    "no 0 or 1 for b": (200, completion('{"a": 1, "b": 7}')),
    "longer than 1 MB": (200, " " * 2**21),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_failures_are_named(server, cause):
    server.replies = [FAILURES[cause]] * 3
    verdict = ask()
    assert verdict.failed and not verdict.answers and cause in verdict.note


@pytest.mark.parametrize("stalling", ["silence", "blanks"])
def test_timeouts(server, stalling):
    server.replies = [(200, stalling)]
    assert ask(timeout_s=0.2).note.startswith("timeout")


def test_a_refused_key_is_not_quoted_and_a_closed_server_is_named(server):
    assert ask(key="sk-wrong").note == "HTTP 401: check the key; Wrong key: Bearer ***"
    server.shutdown()
    server.socket.close()
    assert ask().note.startswith("can't reach 127.0.0.1")


@pytest.mark.parametrize(
    "content",
    [
        'Sure!\n```json\n{"a": true, "b": "No"}\n```',
        '<think>{"a": 0, "b": 1}</think>{"a": 1, "b": 0}',
        '{"scores": {"a": {"score": 0.9, "why": "{"}, "b": {"score": 0}}}',
        [{"type": "text", "text": '{"a": "1", "b": 0, "c": 1}'}],
    ],
)
def test_answers_as_models_write_them(content):
    assert answers_in(completion(content), ["a", "b"]) == {"a": 1, "b": 0}


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "score"]), inner),
    max_leaves=5,
)


@given(VALUES, st.booleans())
def test_any_reply_gives_0_or_1_or_a_named_failure(value, as_text):
    with contextlib.suppress(Problem):
        answers = answers_in(completion(json.dumps({"a": value}) if as_text else value), ["a"])
        assert answers in ({"a": 0}, {"a": 1})
