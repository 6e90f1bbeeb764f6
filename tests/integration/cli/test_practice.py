import json
import signal
import time

import pytest

from tests.support.running import Command
from tests.support.terminal import Terminal


@pytest.fixture
def command(tmp_path):
    (tmp_path / "tmp").mkdir()
    return Command(XDG_STATE_HOME=str(tmp_path), TMPDIR=str(tmp_path / "tmp"), PGPASSWORD="other")


def test_a_script_prints_an_exercise_and_answers_it(command, tmp_path):
    printed = command.run("practice", "postgres")
    assert printed.returncode == 0
    assert "Seq Scan" in printed.stdout and "Target: " in printed.stdout
    again = printed.stdout.rpartition("opsconsole ")[2].split()[:-1]

    answer = tmp_path / "fix.sql"
    answer.write_text("No index helps\r\n", encoding="utf-8-sig")
    wrong = command.run(*again, answer, "--solution", "--hints", 1, "--json")
    report = json.loads(wrong.stdout)
    assert (wrong.returncode, report["result"]["reason"]) == (1, "fix_exists")
    assert report["code"].splitlines()[-1] in printed.stdout
    assert len(report["hints"]) == 1 and report["solution"] not in printed.stdout

    answer.write_text(report["solution"], encoding="utf-16")
    right = command.run(*again, answer)
    assert right.returncode == 0
    assert "Solved" in right.stdout and "Attempts: 2. Hints: 1." in right.stdout

    topics = command.json("practice", "postgres", "--list")["topics"]
    assert len(topics) >= 12
    assert [(each["status"], each["next"]) for each in topics[:2]] == [
        ("missed", False),
        ("new", True),
    ]
    assert command.living() == [] and list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Choose postgres"),
        (["postgres", "--topic", "nothing"], "The topics are: filter"),
        (["postgres", "--answer", "-"], "--seed"),
        (["postgres", "--seed", "1", "--answer", "no such file"], "Can't read"),
    ],
)
def test_bad_usage_is_explained(command, arguments, words):
    done = command.run("practice", *arguments)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_the_server_ends_with_the_console(command, tmp_path, ending):
    terminal = Terminal(command, "practice", "postgres")
    terminal.expect("Target")
    command.note_descendants(terminal.process)
    assert any("postgres -D" in line for line in command.living())
    terminal.process.send_signal(ending)
    deadline = time.monotonic() + 60
    while left := command.living():
        assert time.monotonic() < deadline, left
        terminal.drain()
    terminal.process.wait()
    assert list((tmp_path / "tmp").iterdir()) == []
