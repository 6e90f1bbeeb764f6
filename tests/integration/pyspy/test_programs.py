"""Programs that start, end and refuse in every way, under the real py-spy."""

import contextlib
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from recipes.core.engine.engine import Engine
from recipes.core.engine.recipe import Job
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.pyspy.recipe import RECIPE
from recipes.pyspy.recording import permissions, target
from recipes.pyspy.steps import record
from tests.support.pyspy.program_workspace import WORK

NOTE_PID = "open('pid', 'w').write(str(os.getpid()))\n"


def is_gone(bench):
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(int((bench.workspace.root / "pid").read_text()))
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def hottest(bench):
    return bench.profile.top(1)[0].name


@pytest.fixture
def stranger():
    """A program that the console did not start."""
    command = [sys.executable, "-c", f"{WORK}\nprint(flush=True); spin(300)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


@pytest.fixture
def yama(monkeypatch):
    monkeypatch.setattr(permissions, "needs_a_parent", lambda: True)


@pytest.mark.parametrize(
    "script",
    [
        "python3 victim.py; echo done",
        "sleep 0.5; exec python3 victim.py",
        "setsid -f python3 victim.py",
    ],
    ids=["waits", "exec", "returns"],
)
def test_the_program_is_found_recorded_and_stopped(bench, script):
    bench.write(NOTE_PID + "spin(300)", script)
    assert bench.run(record_for=1) is None
    assert f"pid {(bench.workspace.root / 'pid').read_text()}: python3 victim.py" in bench.output
    assert {each.name for each in bench.profile.functions} == {"<module>", "spin"}
    assert is_gone(bench)


def test_a_program_that_exits_at_once(bench):
    bench.write("")
    assert "ended with status 0" in bench.run().cause
    assert not (bench.workspace.results / "profile.json").exists()


def test_a_program_that_can_not_start_is_quoted(bench):
    bench.write("import no_such_module")
    assert "No module named 'no_such_module'" in bench.run().cause


@pytest.mark.parametrize("script", ["python3 victim.py", "python3 victim.py &"])
def test_a_program_that_fails_after_working_keeps_its_profile(bench, script):
    wait_for_py_spy = (
        f"while not os.path.exists({str(bench.workspace.private_dir / 'py-spy.log')!r}): spin(.1)"
    )
    bench.write(f"{wait_for_py_spy}\nspin(2); sys.exit('out of paper')", script)
    assert bench.run(record_for=60) is None
    assert "failed with status 1" in bench.output
    assert "out of paper" in bench.output
    assert hottest(bench) == "spin"
    assert bench.asked == []


@pytest.mark.parametrize("agrees", [True, False])
def test_a_short_program_is_run_again_only_with_consent(bench, agrees, monkeypatch):
    monkeypatch.setattr(record.Recording, "_is_enough", False)
    bench.write("open('runs', 'a').write('x'); spin(2)")
    bench.agrees = agrees
    assert bench.run(record_for=3) is None
    assert len(bench.asked) == 1
    assert (len((bench.workspace.root / "runs").read_text()) > 1) == agrees


def test_a_program_that_only_sleeps(bench):
    bench.write("time.sleep(300)", f"'{sys.executable}' -S victim.py")
    problem = bench.run(record_for=1)
    assert "only waited" in problem.cause
    assert "--idle" in problem.fix
    assert bench.run(record_for=1, idle=True) is None
    assert {each.name for each in bench.profile.functions} == {"<module>"}


@pytest.mark.parametrize("under", [False, True])
def test_a_launcher_that_calls_execv(bench, under, request):
    if under:
        request.getfixturevalue("yama")
    bench.write(
        "if sys.argv[1:]: spin(300)\n"
        "time.sleep(1.5); os.execv(sys.executable, [sys.executable, 'victim.py', 'work'])"
    )
    assert bench.run(record_for=4) is None
    assert hottest(bench) == "spin"


def test_where_only_a_parent_may_attach_py_spy_is_an_ancestor(bench, yama, monkeypatch):
    monkeypatch.setattr(record, "FIRST_S", 1)
    monkeypatch.setattr(record.Recording, "_is_enough", False)
    watch = "open('above', 'a').write(' '.join(p.name() for p in psutil.Process().parents()))"
    program = f"import psutil\n{NOTE_PID}while True: spin(.1); {watch}"
    bench.write(program, f"'{sys.executable}' victim.py &")
    assert bench.run() is None
    assert "py-spy" in (bench.workspace.root / "above").read_text()
    assert bench.output.count("starts again") == len(bench.asked) == 1
    assert is_gone(bench)


def test_an_attached_process_is_neither_paused_nor_stopped(bench, stranger):
    assert bench.run(pid=stranger.pid, record_for=1) is None
    assert "--nonblocking" in bench.output
    assert hottest(bench) == "spin"
    assert stranger.poll() is None
    assert sorted(os.listdir(bench.workspace.root)) == [".opsconsole", "results"]


def test_a_pid_that_is_gone_or_not_python(bench):
    with subprocess.Popen(["sleep", "300"]) as other:
        problem = bench.run(pid=other.pid)
        other.kill()
    assert "No python processes" in problem.cause
    assert "has ended" in bench.run().cause
    with pytest.raises(BadInput, match="no process"):
        bench.run(pid=2**31 - 1)


@pytest.fixture
def denied(monkeypatch, tmp_path):
    """An ordinary user under Yama."""
    monkeypatch.setattr(permissions, "may_attach", lambda pid: False)
    monkeypatch.setattr(permissions, "yama_scope", lambda: 1)
    monkeypatch.setattr(permissions, "_is_root", lambda: False)
    (sudo := tmp_path / "sudo").write_text(f'#!/bin/sh\nshift\necho $1 >> {sudo}.log\nexec "$@"')
    sudo.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


def test_no_permission_to_attach_names_the_fix(bench, stranger, denied):
    bench.agrees = False
    problem = bench.run(pid=stranger.pid)
    assert "no permission to attach" in problem.cause
    assert "ptrace_scope=0" in problem.fix
    assert "--command" in problem.fix


def test_sudo_is_used_with_consent(bench, stranger, denied, tmp_path):
    assert bench.run(pid=stranger.pid, record_for=1) is None
    assert len(bench.asked) == 1
    assert "sh" in (tmp_path / "sudo.log").read_text().split()
    assert hottest(bench) == "spin"


@pytest.mark.skipif(os.geteuid() or not shutil.which("setpriv"), reason="needs a second user")
def test_another_users_process_is_really_refused(monkeypatch):
    assert permissions.may_attach(os.getpid())
    real = permissions._succeeds
    as_nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
    monkeypatch.setattr(permissions, "_succeeds", lambda *command: real(*as_nobody, *command))
    assert not permissions.may_attach(os.getpid())


def test_another_command_gets_no_answers_and_no_password_is_kept(bench):
    assert bench.run(record_for=1) is None
    assert (bench.workspace.root / "gt").is_dir()
    (bench.workspace.root / "job.py").write_text(WORK + "spin(300)")
    command = "python3 job.py postgres://me:hunter2@db --password hunter2"
    assert bench.run(record_for=1, command=command) is None
    assert hottest(bench) == "spin"
    assert not (bench.workspace.root / "gt").exists()
    kept = b"".join(f.read_bytes() for f in bench.workspace.root.rglob("*") if f.is_file())
    assert b"hunter2" not in kept + bench.output.encode()
    assert bench.run("start", command=target.SCRIPT_COMMAND) is None
    assert (bench.workspace.root / "gt").is_dir()


def test_an_interrupted_recording_goes_on_until_the_time_is_up(bench, monkeypatch):
    monkeypatch.setattr(record.Recording, "_is_enough", False)
    bench.write("spin(300)")
    bench.run(record_for=1)
    before, note = bench.profile.sample_count, bench.workspace.state_dir / "notes/recording.json"
    save_state(note, load_state(note) | {"unfinished": True, "seconds": 9})
    bench.run(record_for=10)
    assert "Going on from the 9 s" in bench.output
    assert "time limit of 10 s is up" in bench.output
    assert bench.profile.sample_count > before


@pytest.mark.parametrize("content", [b"", b'{"profiles": [{"type": "samp'])
def test_an_empty_or_truncated_profile_is_exit_status_2(bench, content):
    bench.write("")
    bench.workspace.results.mkdir()
    (bench.workspace.results / "profile.json").write_bytes(content)
    assert bench.run("report").exit_status == 2


def test_the_copied_command_records_and_leaves_nothing(bench):
    bench.write(NOTE_PID + "spin(300)", f"'{sys.executable}' victim.py &")
    bench.workspace.results.mkdir()
    job = Job(RECIPE, bench.workspace, {"record_for": 1})
    operator = type("Nobody", (), {"hands_free": True})()
    pasted = Engine(job, operator).shell(RECIPE.step("record"))
    subprocess.run(["bash", "-c", pasted], capture_output=True, timeout=60)
    assert hottest(bench) == "spin"
    deadline = time.monotonic() + 20  # the shell's kill does not wait
    while not is_gone(bench):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_recursion_2000_deep_in_a_file_with_an_odd_name(bench):
    bench.write(
        "sys.setrecursionlimit(3000)\n"
        "def dive(n): return dive(n - 1) if n else spin(300)\n"
        "dive.__code__ = dive.__code__.replace(co_name='[bold] 2 (x)', "
        "co_qualname='[bold] 2 (x)')\n"
        "dive(2000)",
        f"'{sys.executable}' victim.py",
    )
    assert bench.run("stop") is None
    assert max(map(len, bench.profile.stacks)) > 2000
    assert "not good yet" not in bench.output
    report = (bench.workspace.results / "report.md").read_text()
    assert report.startswith("top_hotspots: spin=")
    assert "under `[bold] 2 (x)`" in report
