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

    def has_a_browser():
        assert process.poll() is None, process.stderr.read()
        command.note_descendants(process)
        return any("--user-data-dir" in each for each in command.living())

    def has_ended():
        os.killpg(process.pid, signal.SIGHUP)  # as a shell does to its jobs
        return process.poll() is not None

    wait_for(has_a_browser, command.living, 300)
    wait_for(has_ended, command.living, 300)
    errors = process.stderr.read()
    assert "wrote flame.png" in errors and " failed. " not in errors, errors
    assert command.living() == []
