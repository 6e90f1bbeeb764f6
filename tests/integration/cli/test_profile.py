"""`opsconsole profile` on real programs, under the real py-spy."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from recipes.pyspy.profiler import saved
from recipes.pyspy.profiler.programs import Launched
from recipes.pyspy.profiler.sampler import Options
from recipes.pyspy.profiler.session import Session
from tests.conftest import ROOT
from tests.support.pyspy.program_workspace import WORK
from tests.support.running import OPSCONSOLE, Command
from tests.support.terminal import Terminal

PYTHON = sys.executable
MATRIX = pytest.mark.matrix
PHASES = ROOT / "tests/support/pyspy/phases.py"


def seconds(answer):
    return {each["name"]: each["seconds"] for each in answer["own_code"]}


def find_python(version):
    pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    found = pyenv[-1] if pyenv else shutil.which(f"python{version}")
    return found or pytest.skip(f"Python {version} is not installed")


@pytest.mark.parametrize(
    "version", [None, *(pytest.param(v, marks=MATRIX) for v in ("3.9", "3.13"))]
)
@pytest.mark.parametrize("mode", ["plain", "threads", "processes"])
def test_known_phases(tmp_path, mode, version):
    python = find_python(version) if version else PYTHON
    # A py-spy that gets no processor for half a second can't see a phase end to within 0.3 s.
    # So it gets a session of its own, with a higher priority where that is allowed.
    first = 'echo -15 > /proc/self/autogroup; exec nice -n -15 "$@"'
    command, output = Command("setsid", "sh", "-c", first, "sh", OPSCONSOLE), tmp_path / "p 1.json"
    done = command.run("profile", "--json", "-o", output, "--", python, PHASES, mode, tmp_path)
    answer = json.loads(done.stdout)
    noted = [line.split() for line in (tmp_path / "truth").read_text().splitlines()]
    truth = {name: float(taken) for name, taken in noted}
    assert len(noted) == len(truth) == 4, "it ran more than once"
    assert {name: seconds(answer)[name] for name in truth} == pytest.approx(truth, abs=0.3)
    # Starting Python and a pool is running time too, and a busy machine stretches it.
    # A pool's parent also waits while its workers start and end, which no phase can time.
    others = [each for each in answer["own_code"] if each["name"] not in truth]
    waited = truth["nap"] + sum(each["waiting_seconds"] for each in others if mode == "processes")
    assert answer["waiting_percent"] == pytest.approx(100 * waited / answer["total"], abs=5)
    assert (done.returncode, answer["exit_status"]) == (0, 7)
    assert "the program's own output" in done.stderr and "failed with status 7" in done.stderr
    assert command.living() == []
    reread = command.json("flame", output)
    assert reread == {key: value for key, value in answer.items() if key != "output"}


def test_the_command_has_its_own_input_environment_and_output(tmp_path):
    command = Command(GREETING="hello", LC_ALL="", LANG="C")
    command.env.pop("LC_CTYPE", None)
    (job := tmp_path / "job.py").write_text(f"{WORK}spin(1); print(input().upper())")
    script = f"env > env; '{PYTHON}' job.py; exit 3"
    process = command.start("profile", "sh", "-c", script, stdin=subprocess.PIPE, cwd=tmp_path)
    out, _ = process.communicate("typed\n")
    assert out.startswith("TYPED\n") and f"spin  {job.name}:" in out
    seen = (tmp_path / "env").read_text()
    subprocess.run(["sh", "-c", "env > env"], env=command.env, cwd=tmp_path, check=True)
    assert sorted(seen.splitlines()) == sorted((tmp_path / "env").read_text().splitlines())


def test_an_attached_process_is_left_running():
    program = f"{WORK}print(flush=True); spin(300)"
    with subprocess.Popen([PYTHON, "-c", program], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            answer = Command().json("profile", "--pid", process.pid, "--duration", 3)
            assert process.poll() is None
        finally:
            process.kill()
    assert (answer["own_code"][0]["name"], answer["exit_status"]) == ("spin", None)


def test_the_live_view_then_ctrl_c_then_the_screen(tmp_path):
    (job := tmp_path / "job.py").write_text(f"{WORK}print('Got', input('Name? ')); spin(300)")
    command = Command(TERM="xterm")
    terminal = Terminal(command, "profile", "-o", tmp_path / "p.json", "--", PYTHON, job)
    try:
        terminal.expect("Name? ")
        terminal.type("Ada\n")
        terminal.expect("Got Ada")
        terminal.expect("  spin  ")
        terminal.type("\x03")
        terminal.expect("\x1b[r")
        terminal.expect("Libraries")
        terminal.type("q")
        terminal.expect("Saved.")
        assert terminal.process.wait() == 128 + signal.SIGINT
    finally:
        terminal.process.kill()
    assert command.json("flame", tmp_path / "p.json")["interrupted"] is True


def test_the_screen_opens_after_a_command_that_read_a_pipe(tmp_path):
    command = Command("sh", "-c", 'echo 1 | "$@"', "sh", OPSCONSOLE, TERM="xterm")
    program = f"{WORK}spin(int(input()))"
    terminal = Terminal(command, "profile", "-o", tmp_path / "p.json", "--", PYTHON, "-c", program)
    try:
        terminal.expect("Libraries")
        terminal.type("q")
        terminal.expect("Saved.")
    finally:
        terminal.process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="prctl is Linux's")
def test_a_child_that_may_not_be_sampled_is_told_of_while_the_command_runs(tmp_path):
    """A fork of a process that is not dumpable is refused, as Yama refuses any child."""
    as_user = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    program = "import ctypes, os; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n"
    program += "os.wait() if os.fork() else os.read(0, 1)"
    arguments = "profile", "--json", "-o", tmp_path / "p.json", "--", PYTHON, "-c", program
    process = Command(*as_user, OPSCONSOLE).start(*arguments, stdin=subprocess.PIPE)
    try:
        assert "Pass --sudo" in process.stderr.readline()
    finally:
        out, _ = process.communicate("")
    assert any("Pass --sudo" in each for each in json.loads(out)["warnings"])


def test_a_very_long_recording_gives_up_its_order_and_keeps_its_seconds(monkeypatch):
    with Session(Launched([PYTHON, "-c", f"{WORK}spin(1)"]), Options()) as session:
        while session.poll():
            time.sleep(session.pause)
    whole = session.recording().profile
    monkeypatch.setattr(saved, "MAX_TIMED_FRAMES", 0)
    merged = session.recording().profile
    assert merged.weight == pytest.approx(whole.weight, abs=1e-4)
    assert all(len(set(each.samples)) == len(each.samples) for each in merged.threads)
    assert saved.ORDER_LOST in merged.clock.warnings


@pytest.mark.matrix
def test_sudo_runs_py_spy_and_not_the_command(tmp_path):
    (sudo := tmp_path / "sudo").write_text(f'#!/bin/sh\nshift\necho "$*" >> {sudo}.log\nexec "$@"')
    sudo.chmod(0o755)
    command = Command(PATH=f"{tmp_path}:{os.environ['PATH']}")
    done = command.run("profile", "--json", "--sudo", "--", PYTHON, "-c", f"{WORK}spin(2)")
    assert json.loads(done.stdout)["own_code"][0]["name"] == "spin"
    log = (tmp_path / "sudo.log").read_text()
    assert "py-spy record" in log and "spin(2)" not in log


@pytest.mark.matrix
@pytest.mark.skipif(sys.platform != "linux", reason="py-spy has --native only there")
def test_native_frames_are_charged_to_own_code(tmp_path):
    (job := tmp_path / "job.py").write_text(
        "import zlib, os, time\ndef pack(data):\n    end = time.time() + 5\n"
        "    while time.time() < end: zlib.compress(data)\npack(os.urandom(10**6))"
    )
    done = Command().run("profile", "--json", "--native", "--rate", 20, "--", PYTHON, job)
    answer = json.loads(done.stdout)
    assert answer["own_code"][0]["name"] == "pack"
    assert not answer["functions"][0]["file"].endswith(".py")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to profile"),
        (["--pid", "1", "--", "touch", "ran"], "two programs"),
        (["--pid", str(2**31 - 1)], "There is no process"),
        (["--", "no-such-program"], "Can't run no-such-program"),
        (["-o", "missing/p.json", "--", "touch", "ran"], "no folder missing"),
        (["-o", ".", "--", "touch", "ran"], "not a regular file"),
        (["--compare", "missing.json", "--", "touch", "ran"], "Can't read missing.json"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(tmp_path, arguments, cause):
    done = Command().run("profile", *arguments, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_command_with_no_python_still_gives_its_status():
    done = Command().run("profile", "--json", "--", "sh", "-c", "exit 4")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["exit_status"], answer["own_code"]) == (1, 4, [])
    assert "No Python code was seen" in done.stderr
