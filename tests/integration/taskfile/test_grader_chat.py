"""Graders that call a judge model themselves."""

import json

import pytest

from tests.support.judge_server import KEY, completion
from tests.support.taskfile import graders
from tests.support.taskfile.task_files import task_file, write

configure, session_for = graders.configure, graders.session_for

OPENAI = """
    import os, time
    def grade():
        scores = {"written": 1.0, "judged": 0.0, "saw": str(os.environ)}
        try:
            from openai import OpenAI
            client = OpenAI(
                api_key=os.environ["OPENROUTER_API_KEY"], base_url=os.environ["OPENROUTER_BASE_URL"]
            )
        except Exception:
            return scores
        for attempt in range(3):
            try:
                reply = client.chat.completions.create(
                    model=os.environ.get("JUDGE_MODEL", "costly"),
                    messages=[{"role": "user", "content": open("essay").read()}],
                    timeout=5,
                )
                return {**scores, "judged": float(reply.choices[0].message.content)}
            except Exception as error:
                print(error)
                time.sleep(1000)
        return scores
"""
URLLIB = """
    import json, os, urllib.request
    def grade():
        if "OPENROUTER_API_KEY" not in os.environ:
            return {"judged": 0.0, "saw": ""}
        request = urllib.request.Request(
            os.environ["OPENROUTER_BASE_URL"] + "/chat/completions",
            json.dumps({"messages": [{"role": "user", "content": open("essay").read()}]}).encode(),
            {"Authorization": "Bearer " + os.environ["OPENROUTER_API_KEY"]},
        )
        try:
            reply = json.load(urllib.request.urlopen(request))
        except OSError:
            return {}
        return {"judged": float(reply["choices"][0]["message"]["content"]), "saw": str(os.environ)}
"""


@pytest.mark.parametrize("code", [OPENAI, URLLIB], ids=["openai", "urllib"])
def test_a_reply_is_asked_for_saved_and_lapses(tmp_path, command, server, configure, code):
    work = write(tmp_path / "work", {"essay": "Rain."})
    check = ["check", task_file(tmp_path, code), "-w", work, "--yes"]
    assert command(*check)[1]["scores"]["judged"] == 0 and not server.requests
    server.replies = [(200, completion("0.75"))]
    report = command(*check, "--judge")[1]
    assert report["scores"]["judged"] == 0.75 and KEY not in json.dumps(report)
    assert command(*check)[1]["scores"]["judged"] == 0.75
    sent = {"model": "little-eye", "messages": [{"role": "user", "content": "Rain."}]}
    assert server.requests == [sent | {"max_tokens": 4096}]
    write(work, {"essay": "Snow."})
    assert command(*check)[1]["scores"]["judged"] == 0 and len(server.requests) == 1


def test_a_failing_judge_is_asked_once_and_keeps_its_key(tmp_path, command, server):
    server.replies = [(402, json.dumps({"error": {"message": f"{KEY} has no credit"}}))]
    work = write(tmp_path / "work", {"essay": "Rain."})
    _, report, said = command("check", task_file(tmp_path, OPENAI), "-w", work, "-y", "--judge")
    assert (report["scores"]["judged"], report["basis"]) == (0, "judge failed")
    assert "*** has no credit" in said and KEY not in said + json.dumps(report)
    assert len(server.requests) == 1


def test_with_no_judge_the_variables_are_unset(tmp_path, session_for):
    result = session_for(OPENAI).run(write(tmp_path / "work", {"essay": "Rain."}))
    assert result.judge_missing and "OPENROUTER" not in result.scores["saw"]
    assert not session_for("def grade(): return {}").run(tmp_path).judge_missing


def test_a_grader_that_cannot_start_without_them_still_gives_its_other_keys(tmp_path, session_for):
    session = session_for("\n    import os; os.environ['OPENROUTER_API_KEY']" + OPENAI)
    result = session.run(write(tmp_path / "work", {"essay": "Rain."}))
    assert (result.scores["written"], result.scores["judged"], result.judge_missing) == (1, 0, True)
