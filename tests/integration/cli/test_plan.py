import contextlib
import json
import os
import pty
import shlex
import subprocess
import sys

from tests.support.postgres.plans import FAST, SLOW

COMMAND = [sys.executable, "-P", "-m", "console", "plan"]


def plan(*arguments, stdin=""):
    return subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, text=True)


def test_json_of_two_plans(tmp_path):
    (tmp_path / "fast.txt").write_text(FAST, encoding="utf-16")
    report = json.loads(plan("-", tmp_path / "fast.txt", "--json", stdin=SLOW).stdout)
    assert (report["schema"], report["execution_time_ms"], report["speedup"]) == (1, 2431.5, 810.5)
    assert report["bottleneck"] == report["nodes"][4]
    expected = {"node_type": "Seq Scan", "relation": "loans", "exclusive_ms": 2100, "loops": 120}
    assert report["bottleneck"].items() >= (expected | {"actual_rows": 10}).items()
    assert len(report["other"]["nodes"]) == 3


def test_a_pipe_gets_a_static_tree():
    output = plan("-", stdin=SLOW).stdout
    assert "└ Seq Scan on loans l" in output
    assert "! spilled 12.2 MB to disk" in output
    assert "\x1b" not in output


def test_a_truncated_plan_exits_2():
    done = plan("-", "--json", stdin=SLOW[:700])
    assert (done.returncode, done.stdout) == (2, "")
    assert "standard input: The plan is truncated" in done.stderr


def test_a_piped_plan_opens_the_screen_and_takes_keys(tmp_path):
    (tmp_path / "slow").write_text(SLOW)
    terminal, side = pty.openpty()
    own_terminal = "import os, sys; os.login_tty(0); os.execvp('sh', ['sh', '-c', sys.argv[1]])"
    pipeline = f"cat slow | {shlex.join(COMMAND)} -"
    with subprocess.Popen(
        [sys.executable, "-c", own_terminal, pipeline], stdin=side, cwd=tmp_path
    ) as child:
        os.close(side)
        seen = b""
        while b"Slowest" not in seen:
            seen += os.read(terminal, 65536)
        os.write(terminal, b"q")
        with contextlib.suppress(OSError):
            while os.read(terminal, 65536):
                pass
    os.close(terminal)
    assert child.returncode == 0
