"""Scoring in the background while keys are being pressed."""

import queue

import pytest

from console.tui import score_watcher
from console.tui.messages import ScoreChanged, StatusChanged
from recipes.core.engine.recipe import Job
from recipes.core.workspace import watch
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.recipe import RECIPE
from recipes.review import scoring


def test_a_change_to_the_workspace_waits_for_no_pause_in_the_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(score_watcher, "DELAY_S", 3600)
    messages = queue.Queue()
    watcher = score_watcher.ScoreWatcher(Job(RECIPE, Workspace.at(tmp_path)), messages.put)
    watcher.start(is_typing=lambda: True)
    try:
        assert isinstance(messages.get(timeout=60), ScoreChanged)
        messages.get(timeout=60)  # the steps' statuses
        watcher.refresh()
        assert isinstance(messages.get(timeout=60), ScoreChanged)
    finally:
        watcher.stop()


@pytest.mark.parametrize(
    ("typing", "checks"),
    [([True, True, False], 3), ([True] * 100, score_watcher.MAX_DELAYS)],
    ids=["until a pause", "until the limit"],
)
def test_a_result_of_ocr_waits_while_keys_are_pressed(tmp_path, monkeypatch, typing, checks):
    events, readers, answers = queue.Queue(), [], []
    real_score = scoring.score

    def score(job, ocr):
        readers.append(ocr)
        return real_score(job, ocr)

    def is_typing():
        if not answers:
            return False
        events.put("checked the keys")
        return answers.pop(0)

    monkeypatch.setattr(score_watcher, "DELAY_S", 0)
    monkeypatch.setattr(scoring, "score", score)
    monkeypatch.setattr(watch, "changes", lambda *_: ())
    watcher = score_watcher.ScoreWatcher(Job(RECIPE, Workspace.at(tmp_path)), events.put)
    watcher.start(is_typing)
    try:
        assert isinstance(events.get(timeout=60), ScoreChanged)
        assert isinstance(events.get(timeout=60), StatusChanged)
        answers.extend(typing)
        readers[0].on_ready()
        assert [events.get(timeout=60) for _ in range(checks)] == ["checked the keys"] * checks
        assert isinstance(events.get(timeout=60), ScoreChanged)
    finally:
        watcher.stop()
