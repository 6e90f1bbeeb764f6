import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.taskfile.explain.analysis import Analysis
from recipes.taskfile.grading.attempt import Attempt
from recipes.taskfile.reading.reader import parse_task
from recipes.taskfile.reading.transcript import read_transcript, reply_events
from recipes.taskfile.runner.result import Graded
from recipes.taskfile.workspace.files import task_workspace

TASK = parse_task("---\nid: t\n---\n## Prompt\nGo.", Path("t.md"))
KEYS = st.sampled_from(["a", "b", "c"])


def card(scores, judge_keys=()):
    result = Graded(scores, judge_missing=bool(judge_keys))
    attempt = Attempt(TASK, task_workspace("absent"))
    return attempt.card(result, Analysis(judge_keys=frozenset(judge_keys)))


@given(st.dictionaries(KEYS, st.floats(0, 1) | st.booleans(), min_size=1))
def test_with_no_overall_score_it_is_the_mean_and_only_full_marks_pass(scores):
    scored = card(scores | {"note": "text"})
    assert scored.automated_score == pytest.approx(sum(scores.values()) / len(scores))
    assert scored.passed == all(value == 1 for value in scores.values())


@given(st.dictionaries(KEYS | st.just("overall_score"), st.floats() | st.integers() | st.text()))
def test_any_scores_give_strict_json(scores):
    report = json.loads(json.dumps(card(scores).as_json(), allow_nan=False))
    assert report["scores"].keys() == scores.keys()


def test_odd_values_are_shown_for_what_they_are():
    scored = card({"a": float("nan"), "b": float("inf"), "c": "0.5", "d": -0.5, "e": 0.999})
    assert [value for *_, value in scored.keyed] == ["NaN", "infinity", '"0.5"', "-0.50", "0.99"]
    assert scored.short_keys == ["a", "b", "d", "e"] and len(scored.warnings) == 4


def test_an_unjudged_key_is_no_failure_and_hides_none():
    assert card({"a": 1.0, "b": 0.0, "overall_score": 0.5}, ["b"]).passed
    assert card({"a": 0.5, "b": 0.0, "overall_score": 0.25}, ["b"]).next_fix == "a"


def test_a_transcript_as_people_save_it(tmp_path):
    events, file = reply_events(["one", "雨"]), tmp_path / "t"
    lines = "\r\n\r\n".join(map(json.dumps, events))
    for text in (lines, json.dumps(events, indent=2), json.dumps({"messages": events})):
        file.write_text(text, "utf-8-sig")
        assert read_transcript(str(file)) == (events, [])
    file.write_text(lines + '\n{"type": "mess')
    assert read_transcript(str(file))[0] == events and "4" in read_transcript(str(file))[1][0][-3:]
    file.write_text("366")
    with pytest.raises(BadInput, match="--reply"):
        read_transcript(str(file))
