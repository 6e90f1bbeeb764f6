"""`nohup` protects a run, and all that it drives, from a closed terminal."""

import os
import signal

import pytest

from tests.support.running import OPSCONSOLE, Command, wait_for


@pytest.mark.matrix
def test_a_run_under_nohup_takes_its_screenshot_through_any_number_of_hang_ups(tmp_path):
    command = Command("nohup", OPSCONSOLE)
    arguments = ("run", "pyspy", "-w", tmp_path, "--yes", "--record-for", 3)
    process = command.start(*arguments, start_new_session=True)
    assert "Workspace" in process.stderr.readline()
    for line in process.stderr:
        if "speedscope" in line:
            break
    wait_for(lambda: any("--type=renderer" in each for each in command.living()), command.living)

    def has_ended():
        os.killpg(process.pid, signal.SIGHUP)  # as a shell does to its jobs
        return process.poll() is not None

    wait_for(has_ended, command.living, 300)
    errors = process.stderr.read()
    assert "wrote flame.png" in errors and " failed. " not in errors, errors
    assert command.living() == []
