import os
import subprocess

from recipes.pyspy.recording import permissions


def test_a_process_that_has_exited_is_not_taken_for_a_refusal():
    with subprocess.Popen(["true"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert permissions.may_attach(process.pid)
    assert permissions.may_attach(process.pid)


def test_a_running_process_whose_memory_can_not_be_opened_is_a_refusal(monkeypatch):
    succeeds = permissions._succeeds
    monkeypatch.setattr(permissions, "_succeeds", lambda *line: line[0] != "sh" and succeeds(*line))
    assert not permissions.may_attach(os.getpid())
