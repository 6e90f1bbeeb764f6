"""Scoring in the background while keys are being pressed."""

import queue

from console.tui import score_watcher
from console.tui.messages import ScoreChanged
from recipes.core.engine.recipe import Job
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.recipe import RECIPE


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
