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
from recipes.pyspy.recording import outcome, permissions, target
from recipes.pyspy.recording.recorder import Segment
from recipes.pyspy.steps import record
from recipes.review.scoring import score
from tests.support.pyspy.profiles import speedscope
from tests.support.pyspy.program_workspace import WORK

NOTE_PID = "open('pid', 'w').write(str(os.getpid()))\n"


def is_gone(runner):
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(int((runner.workspace.root / "pid").read_text()))
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def until_sampled(runner):
    """Code for the program: work until py-spy has attached to this run of it."""
    log = runner.workspace.private_dir / "py-spy.log"
    return (
        f"import pathlib; log = pathlib.Path({str(log)!r})\n"
        "log.unlink(missing_ok=True)\n"
        "while not (log.exists() and 'Sampling' in log.read_text()): spin(.1)\n"
    )


def hottest(runner):
    return runner.profile.top(1)[0].name


@pytest.fixture
def outside_program():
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
def test_the_program_is_found_recorded_and_stopped(runner, script):
    runner.write(NOTE_PID + "spin(300)", script)
    assert runner.run(record_for=1) is None
    assert f"pid {(runner.workspace.root / 'pid').read_text()}: python3 victim.py" in runner.output
    assert {each.name for each in runner.profile.functions} == {"<module>", "spin"}
    assert is_gone(runner)


def test_a_program_that_exits_at_once(runner):
    runner.write("")
    assert "ended with status 0" in runner.run().cause
    assert not (runner.workspace.results / "profile.json").exists()


def test_a_program_that_can_not_start_is_quoted(runner):
    runner.write("import no_such_module")
    assert "No module named 'no_such_module'" in runner.run().cause


@pytest.mark.parametrize("script", ["python3 victim.py", "python3 victim.py &"])
def test_a_program_that_fails_after_working_keeps_its_profile(runner, script):
    runner.write(until_sampled(runner) + "spin(1); sys.exit('out of paper')", script)
    assert runner.run(record_for=60) is None
    assert "failed with status 1" in runner.output
    assert "out of paper" in runner.output
    assert hottest(runner) == "spin"
    assert runner.asked == []


@pytest.mark.parametrize("agrees", [True, False])
def test_a_short_program_is_run_again_only_with_consent(runner, agrees, monkeypatch):
    runs = runner.workspace.root / "runs"
    ran_twice = property(lambda _: runs.read_text() == "xx")
    monkeypatch.setattr(record.Recording, "_is_enough", ran_twice)
    runner.write("open('runs', 'a').write('x')\n" + until_sampled(runner) + "spin(1)")
    runner.agrees = agrees
    assert runner.run(record_for=600) is None
    assert len(runner.asked) == 1
    assert runs.read_text() == ("xx" if agrees else "x")


def run_command(runner, program, until="record", **options):
    (runner.workspace.root / "job.py").write_text(f"{WORK}open('runs', 'a').write('x')\n{program}")
    return runner.run(until, command=f"'{sys.executable}' job.py", record_for=600, **options)


@pytest.mark.parametrize("under", [False, True])
def test_a_command_is_recorded_from_its_start_and_runs_once_even_with_yes(runner, under, request):
    if under:
        request.getfixturevalue("yama")
    program = "def set_up():\n    for _ in range(15_000_000): pass\nset_up(); spin(1)"
    assert run_command(runner, program) is None
    assert "set_up" in {each.name for each in runner.profile.top(2)}
    assert (runner.workspace.root / "runs").read_text() == "x"
    assert runner.asked == []


def test_a_command_that_ran_before_is_run_again_only_with_consent(runner):
    assert run_command(runner, "spin(1)") is None
    (runner.workspace.results / "profile.json").unlink()
    runner.agrees = False
    assert "was not run again" in run_command(runner, "spin(1)").cause
    assert ((runner.workspace.root / "runs").read_text(), len(runner.asked)) == ("x", 1)


def test_a_failed_command_is_in_the_json_and_the_report(runner):
    assert run_command(runner, "spin(1.5); sys.exit(1)", "report") is None
    warnings = score(Job(RECIPE, runner.workspace, {})).as_json()["warnings"]
    assert any("ended with status 1," in each for each in warnings)
    assert (runner.workspace.results / "report.md").read_text().count("ended with status 1,") == 1
    (runner.workspace.results / "profile.json").write_bytes(speedscope({"main": ["other"]}))
    assert outcome.failure(runner.workspace) == ""


def test_a_py_spy_that_is_killed_is_named_and_not_taken_for_an_idle_program(runner, monkeypatch):
    until_attached = Segment._until_attached

    async def kill_once_attached(segment, child):
        await until_attached(segment, child)
        child.process.kill()
        await child.wait()

    monkeypatch.setattr(Segment, "_until_attached", kill_once_attached)
    runner.write("spin(300)")
    assert "py-spy crashed or was killed" in runner.run().cause


def test_a_program_that_only_sleeps(runner):
    # Attached to once it is asleep: on a busy machine, Python's start-up would be sampled.
    command = [sys.executable, "-c", "import time; print(flush=True); time.sleep(300)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sleeper:
        try:
            sleeper.stdout.readline()
            while psutil.Process(sleeper.pid).status() != psutil.STATUS_SLEEPING:
                time.sleep(0.01)
            problem = runner.run(pid=sleeper.pid, record_for=1)
            assert runner.run(pid=sleeper.pid, record_for=1, idle=True) is None
        finally:
            sleeper.kill()
    assert "only waited" in problem.cause
    assert "--idle" in problem.fix
    assert {each.name for each in runner.profile.functions} == {"<module>"}


@pytest.mark.parametrize("under", [False, True])
def test_a_launcher_that_calls_execv(runner, under, request):
    if under:
        request.getfixturevalue("yama")
    runner.write(
        "if sys.argv[1:]: spin(300)\n"
        "time.sleep(1.5); os.execv(sys.executable, [sys.executable, 'victim.py', 'work'])"
    )
    assert runner.run(record_for=4) is None
    assert hottest(runner) == "spin"


def test_where_only_a_parent_may_attach_py_spy_is_an_ancestor(runner, yama, monkeypatch):
    monkeypatch.setattr(record, "FIRST_S", 1)
    monkeypatch.setattr(record.Recording, "_is_enough", False)
    watch = "open('above', 'a').write(' '.join(p.name() for p in psutil.Process().parents()))"
    program = f"import psutil\n{NOTE_PID}while True: spin(.1); {watch}"
    runner.write(program, f"'{sys.executable}' victim.py &")
    assert runner.run() is None
    assert "py-spy" in (runner.workspace.root / "above").read_text()
    assert runner.output.count("starts again") == len(runner.asked) == 1
    assert is_gone(runner)


def test_an_attached_process_is_neither_paused_nor_stopped(runner, outside_program):
    assert runner.run(pid=outside_program.pid, record_for=1) is None
    assert "--nonblocking" in runner.output
    assert hottest(runner) == "spin"
    assert outside_program.poll() is None
    assert sorted(os.listdir(runner.workspace.root)) == [".opsconsole", "results"]


def test_a_pid_that_is_gone_or_not_python(runner):
    with subprocess.Popen(["sleep", "300"]) as other:
        problem = runner.run(pid=other.pid)
        other.kill()
    assert "No python processes" in problem.cause
    assert "has ended" in runner.run().cause
    with pytest.raises(BadInput, match="no process"):
        runner.run(pid=2**31 - 1)


@pytest.fixture
def denied(monkeypatch, tmp_path):
    """An ordinary user under Yama."""
    monkeypatch.setattr(permissions, "may_attach", lambda pid: False)
    monkeypatch.setattr(permissions, "yama_scope", lambda: 1)
    monkeypatch.setattr(permissions, "_is_root", lambda: False)
    (sudo := tmp_path / "sudo").write_text(f'#!/bin/sh\nshift\necho $1 >> {sudo}.log\nexec "$@"')
    sudo.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


def test_no_permission_to_attach_names_the_fix(runner, outside_program, denied):
    runner.agrees = False
    problem = runner.run(pid=outside_program.pid)
    assert "no permission to attach" in problem.cause
    assert "ptrace_scope=0" in problem.fix
    assert "--command" in problem.fix


def test_sudo_is_used_with_consent(runner, outside_program, denied, tmp_path):
    assert runner.run(pid=outside_program.pid, record_for=1) is None
    assert len(runner.asked) == 1
    assert "sh" in (tmp_path / "sudo.log").read_text().split()
    assert hottest(runner) == "spin"


@pytest.mark.skipif(os.geteuid() or not shutil.which("setpriv"), reason="needs a second user")
def test_another_users_process_is_really_refused(monkeypatch):
    assert permissions.may_attach(os.getpid())
    real = permissions._succeeds
    as_nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
    monkeypatch.setattr(permissions, "_succeeds", lambda *command: real(*as_nobody, *command))
    assert not permissions.may_attach(os.getpid())


def test_another_command_gets_no_answers_and_no_password_is_kept(runner):
    assert runner.run(record_for=1) is None
    assert (runner.workspace.root / "gt").is_dir()
    (runner.workspace.root / "job.py").write_text(WORK + "spin(300)")
    command = "python3 job.py postgres://me:hunter2@db --password hunter2"
    assert runner.run(record_for=1, command=command) is None
    assert hottest(runner) == "spin"
    assert not (runner.workspace.root / "gt").exists()
    kept = b"".join(f.read_bytes() for f in runner.workspace.root.rglob("*") if f.is_file())
    assert b"hunter2" not in kept + runner.output.encode()
    assert runner.run("start", command=target.SCRIPT_COMMAND) is None
    assert (runner.workspace.root / "gt").is_dir()


def test_an_interrupted_recording_goes_on_until_the_time_is_up(runner, monkeypatch):
    monkeypatch.setattr(record.Recording, "_is_enough", False)
    runner.write("spin(300)")
    runner.run(record_for=1)
    before, note = runner.profile.sample_count, runner.workspace.state_dir / "notes/recording.json"
    save_state(note, load_state(note) | {"unfinished": True, "seconds": 9})
    runner.run(record_for=10)
    assert "Going on from the 9 s" in runner.output
    assert "time limit of 10 s is up" in runner.output
    assert runner.profile.sample_count > before


@pytest.mark.parametrize("content", [b"", b'{"profiles": [{"type": "samp'])
def test_an_empty_or_truncated_profile_is_exit_status_2(runner, content):
    runner.write("")
    runner.workspace.results.mkdir()
    (runner.workspace.results / "profile.json").write_bytes(content)
    assert runner.run("report").exit_status == 2


def test_the_copied_command_records_and_leaves_nothing(runner):
    runner.write(NOTE_PID + "spin(300)", f"'{sys.executable}' victim.py &")
    runner.workspace.results.mkdir()
    job = Job(RECIPE, runner.workspace, {"record_for": 1})
    operator = type("Nobody", (), {"hands_free": True})()
    pasted = Engine(job, operator).shell(RECIPE.step("record"))
    subprocess.run(["bash", "-c", pasted], capture_output=True, timeout=60)
    assert hottest(runner) == "spin"
    deadline = time.monotonic() + 20  # the shell's kill does not wait
    while not is_gone(runner):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_recursion_2000_deep_in_a_file_with_an_odd_name(runner):
    runner.write(
        "sys.setrecursionlimit(3000)\n"
        "def dive(n): return dive(n - 1) if n else spin(300)\n"
        "dive.__code__ = dive.__code__.replace(co_name='[bold] 2 (x)', "
        "co_qualname='[bold] 2 (x)')\n"
        "dive(2000)",
        f"'{sys.executable}' victim.py",
    )
    assert runner.run("stop") is None
    assert max(map(len, runner.profile.stacks)) > 2000
    assert "not good yet" not in runner.output
    report = (runner.workspace.results / "report.md").read_text()
    assert report.startswith("top_hotspots: spin=")
    assert "under `[bold] 2 (x)`" in report
