"""However `audit` ends, the work is as it was, and no grader or copy of the work is left."""

import os
import signal

import pytest

from tests.support.running import Command, wait_for
from tests.support.taskfile.task_files import task_file, write

pytestmark = pytest.mark.matrix

# It hangs in a child that has left its session, whose command line shows that it got there.
GRADER = """
def grade(transcript, workspace_path):
    import pathlib, subprocess
    pathlib.Path(workspace_path, "answer.txt").write_text("overwritten")
    subprocess.run(["sleep", "613"], start_new_session=True)
    return {"done": 1.0}
"""


@pytest.mark.parametrize("sandbox", [True, False], ids=["sandbox", "private-copy"])
@pytest.mark.parametrize("tasks", [1, 3])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_killed_while_graders_run(tmp_path, sent, tasks, sandbox):
    for number in range(tasks):
        task_file(tmp_path / f"tasks/{number}", GRADER, id=f"task{number}")
        write(tmp_path / f"solved/task{number}", {"answer.txt": "42"})
    page = write(tmp_path, {"audit.html": "the earlier page"}) / "audit.html"
    (temporary := tmp_path / "tmp").mkdir()
    if not sandbox:
        (write(tmp_path, {"bin/bwrap": "#!/bin/sh\nexit 1"}) / "bin/bwrap").chmod(0o755)
    command = Command(TMPDIR=str(temporary), PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    process = command.start(
        "audit", tmp_path / "tasks", "-w", tmp_path / "solved", "-o", page, "--yes"
    )

    def all_hang():
        assert process.poll() is None, process.communicate()
        command.note_descendants(process)
        return command.living().count("sleep 613") >= min(tasks, 2)

    def left():
        return command.living() + list(temporary.iterdir())

    wait_for(all_hang, command.living)
    assert list(temporary.iterdir())
    process.send_signal(sent)
    _, errors = process.communicate()
    assert process.returncode in (128 + sent, -signal.SIGKILL) and "Traceback" not in errors
    if sent == signal.SIGKILL:  # only a watchdog can clean up
        wait_for(lambda: not left(), left, 30)
    assert left() == []
    assert [each.read_text() for each in tmp_path.glob("solved/*/*")] == ["42"] * tasks
    assert page.read_text() == "the earlier page"
