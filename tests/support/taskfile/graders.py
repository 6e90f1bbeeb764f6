"""Running graders with and without bubblewrap."""

import contextlib
import time

import psutil
import pytest

from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner.session import GraderSession
from recipes.tools import bubblewrap
from tests.support.taskfile.task_files import set_up, task_file


def need_bubblewrap():
    if bubblewrap.find() and (cause := bubblewrap.why_unusable()):
        pytest.skip(cause)
    assert bubblewrap.find(), "`opsconsole doctor --fix` installs it"


@pytest.fixture(params=["sandbox", "no sandbox"])
def configure(request):
    """Sets more under [grader]. The test runs once with bubblewrap and once without."""
    sandbox = request.param == "sandbox"
    if sandbox:
        need_bubblewrap()

    def write_settings(more=""):
        set_up(f"[grader]\nsandbox = {str(sandbox).lower()}\n{more}")

    write_settings()
    return write_settings


@pytest.fixture
def session_for(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda code: stack.enter_context(
            GraderSession(read_task(task_file(tmp_path / "task", code)), consented=True)
        )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def running_with(argument):
    """The living processes that have this on their command line."""
    return [
        each
        for each in psutil.process_iter(["cmdline"])
        if argument in (each.info["cmdline"] or ())
    ]
