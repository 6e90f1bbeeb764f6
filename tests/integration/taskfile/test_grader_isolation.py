"""What a grader can see, change and leave behind."""

import math
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace

import pytest
from click.testing import CliRunner

from console.cli.commands import doctor
from recipes import registry
from recipes.core.system import paths
from recipes.core.system.problems import Problem
from recipes.taskfile.runner import consent, scratch
from recipes.taskfile.runner.session import GraderSession
from recipes.tools import bubblewrap
from tests.support.taskfile import graders
from tests.support.taskfile.graders import need_bubblewrap, running_with, wait_for
from tests.support.taskfile.task_files import task_file, write

configure, session_for = graders.configure, graders.session_for

READS = """
    import os, pathlib
    def grade(workspace_path):
        root = pathlib.Path(workspace_path)
        return {str(f.relative_to(root)): f.read_text() for f in root.rglob("*") if f.is_file()}
"""
DETACHES = """
    import os, re, subprocess, time
    def grade(transcript, workspace_path):
        subprocess.run(["sh", "-c", "setsid env -i /bin/sh -c ':> up; sleep 600; :' %s &"])
        while not os.path.exists("up"):
            time.sleep(0.01)
        print("started")
        if not transcript:
            re.match("(a*)*b", "a" * 99)
        return {}
"""


def detaching():
    mark = secrets.token_hex(8)
    return DETACHES % mark, mark


def test_a_grader_changes_nothing_and_each_run_starts_afresh(tmp_path, configure, session_for):
    session = session_for("""
        import json, os, shutil, tempfile
        def grade(workspace_path):
            seen = {
                "files": [open(name).read() for name in ("a", "sub/b", "/tmp_workspace/link")],
                "names": sorted(os.listdir(workspace_path)),
                "module": hasattr(json, "mark"),
                "temporary": os.path.exists(tempfile.gettempdir() + "/left"),
            }
            json.mark = open(tempfile.gettempdir() + "/left", "w")
            open("link", "w").write("z")
            shutil.rmtree("sub")
            os.symlink("/tmp_workspace", "sub")
            os.makedirs("locked/in")
            os.chmod("locked", 0)
            return seen
    """)
    work = write(tmp_path / "work", {"a": "1", "sub/b": "2", ".opsconsole/lock": ""})
    (work / "link").symlink_to(work / "a")
    fresh = {"files": ["1", "2", "1"], "names": ["a", "link", "sub"]}
    for _ in range(3):
        assert session.run(work).scores == fresh | {"module": False, "temporary": False}
    assert ((work / "a").read_text(), (work / "sub/b").read_text()) == ("1", "2")


def test_the_copy_follows_quick_edits_and_other_folders(tmp_path, configure, session_for):
    session = session_for(READS)
    for number in range(30):
        work = write(tmp_path / f"work{number // 10}", {"a": str(number % 10)})
        assert session.run(work).scores == {"a": str(number % 10)}
    (work / "a").unlink()
    assert session.run(write(work, {"a/b": "in"})).scores == {"a/b": "in"}
    assert session.run(tmp_path / "absent").scores == {}


def test_an_unchanged_file_is_not_copied_again(tmp_path, session_for):
    session = session_for("import os\ndef grade(): return {'at': os.stat('big').st_ctime_ns}")
    work = write(tmp_path / "work", {"big": "x"})
    wait_for(lambda: session.run(work).scores == session.run(work).scores)
    before = session.run(work).scores
    assert session.run(write(work, {"other": ""})).scores == before


def test_pipes_and_looping_links_are_safe(tmp_path, configure, session_for):
    work = write(tmp_path / "work", {"a": "1"})
    os.mkfifo(work / "pipe")
    (work / "loop").symlink_to("loop")
    (work / "self").symlink_to(".")
    result = session_for("import os\ndef grade(): return {'x': sorted(os.listdir())}").run(work)
    assert result.scores == {"x": ["a", "loop", "self"]}
    assert "pipes, sockets or devices: pipe" in result.warnings[0]


def test_grading_files_are_only_in_the_copy(tmp_path, configure, session_for):
    session = session_for(READS)
    truth = write(tmp_path / "truth", {"answer": "42"})
    session.task = replace(session.task, grading_files=((truth, "gt"),))
    work = write(tmp_path / "work", {"gt/answer": "forged", "a": "1"})
    assert session.run(work).scores == {"a": "1", "gt/answer": "42"}
    assert (work / "gt/answer").read_text() == "forged"


def test_a_workspace_past_the_limit_is_refused(tmp_path, configure, session_for):
    configure("copy_mb = 1")
    result = session_for(READS).run(write(tmp_path / "work", {"big": "x" * 2**21}))
    assert "more than 1 MB" in result.failure.text and "copy_mb" in result.failure.text


def test_the_sandbox_hides_home_network_and_processes(tmp_path, monkeypatch, session_for):
    need_bubblewrap()
    home = write(tmp_path / "home", {"secret": "s", "work/a": "1"})
    monkeypatch.setenv("HOME", str(home))
    (home / "work/out").symlink_to("../secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = session_for(f"""
            import os, socket, sys
            def fails(action):
                try:
                    action()
                except OSError:
                    return True
                return False
            def grade():
                open("{home}/work/a", "a").write("2")
                return {{
                    "home": os.listdir("{home}"),
                    "same": open("/tmp_" + "workspace/a").read(),
                    "offline": fails(lambda: socket.create_connection({server.getsockname()})),
                    "link": fails(lambda: open("out")),
                    "python": os.access(os.path.dirname(os.__file__), os.W_OK),
                    "processes": sum(map(str.isdigit, os.listdir("/proc"))),
                }}
        """).run(home / "work")
    assert result.scores == {
        "home": ["work"], "same": "12", "offline": True, "link": True, "python": False,
        "processes": 2,
    }  # fmt: skip
    assert (home / "work/a").read_text() == "1"
    assert "tried to reach 127.0.0.1" in result.warnings[0] and ": out." in result.warnings[1]
    assert "in a bubblewrap sandbox" in consent.protection()


def test_a_bubblewrap_that_cannot_work_is_explained(tmp_path, monkeypatch, session_for):
    write(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert "not sandboxed (bubblewrap can't work here (bwrap: No perm" in consent.protection()
    assert session_for(READS).run(write(tmp_path / "work", {"a": "1"})).scores == {"a": "1"}
    assert bubblewrap.BUBBLEWRAP in registry.programs()[0]
    monkeypatch.setattr(registry, "programs", lambda: ([bubblewrap.BUBBLEWRAP], []))
    result = CliRunner().invoke(doctor.command, ["--fix", "--yes"], standalone_mode=False)
    assert result.return_value == 0 and "No permissions" in result.stdout


def test_values_output_and_failures_arrive_as_they_are(tmp_path, configure, session_for):
    session = session_for("""
        import sys
        def grade(transcript, workspace_path):
            print("first", workspace_path, "." * 10**6, "last")
            print("oh", file=sys.stderr)
            return {"nan": float("nan"), "odd": [float("inf"), "1", -1 / len(transcript)]}
    """)
    result = session.run(tmp_path, transcript=[{}])
    assert math.isnan(result.scores["nan"]) and result.scores["odd"] == [math.inf, "1", -1]
    assert result.stdout.startswith(f"first {tmp_path} ") and result.stdout.endswith("last\n")
    assert len(result.stdout) < 40_000 and result.stderr == "oh\n"
    failure = session.run(tmp_path).failure
    assert (failure.exception, failure.line) == ("ZeroDivisionError", 14)
    failure = session_for("import sys; sys.modules['bs4'] = None; import bs4").run(tmp_path).failure
    assert failure.missing_module == "bs4" and "beautifulsoup4" in failure.text


def test_the_hash_seed_is_fixed_unless_asked(tmp_path, session_for):
    session = session_for("def grade(): return {'hash': hash('a')}")
    usual, other, again = (session.run(tmp_path, hash_seed=seed) for seed in (None, 7, None))
    assert usual == again != other


def test_a_callers_consent_is_not_stored(tmp_path, session_for):
    session = session_for(READS)
    assert not session.run(tmp_path / "work").failure
    assert not (paths.state() / "graders").exists()
    with pytest.raises(Problem, match="not been allowed"):
        GraderSession(session.task).run(tmp_path)


def test_detached_children_end_with_the_run(tmp_path, configure, session_for):
    code, mark = detaching()
    session = session_for(code)
    assert session.run(tmp_path, transcript=[{}]).stdout == "started\n"
    assert not running_with(mark)
    result = wait_for(lambda: (each := session.run(tmp_path, timeout=0.5)).stdout and each)
    assert result.failure.timed_out and not running_with(mark)


def test_memory_is_counted_over_all_children(tmp_path, configure, session_for):
    configure("memory_mb = 150")
    mark = secrets.token_hex(8)
    result = session_for(f"""
        import subprocess, sys, time
        for _ in range(3):
            hog = "import time; x = b'x' * 60_000_000; time.sleep(600)"
            subprocess.Popen([sys.executable, "-c", hog, "{mark}"], start_new_session=True)
        time.sleep(600)
    """).run(tmp_path)
    assert result.failure.out_of_memory and not running_with(mark)


def test_a_grader_that_kills_its_parent_harms_no_later_run(tmp_path, configure, session_for):
    session = session_for("""
        import os
        def grade(transcript, workspace_path):
            if transcript:
                os.kill(os.getppid(), 9)
            return {"ok": 1}
    """)
    session.run(tmp_path, transcript=[{}])
    assert session.run(tmp_path).scores == {"ok": 1}


@pytest.mark.parametrize(
    ("sent", "flags"), [(signal.SIGTERM, []), (signal.SIGTERM, ["--watch"]), (signal.SIGKILL, [])]
)
def test_a_stopped_console_leaves_nothing(tmp_path, configure, sent, flags):
    code, mark = detaching()
    (temporary := tmp_path / "temporary").mkdir()
    arguments = ["check", task_file(tmp_path, code), "-w", tmp_path / "work", "--yes", *flags]
    (tmp_path / "work").mkdir()
    program = [sys.executable, "-P", "-m", "console", *arguments]
    with subprocess.Popen(program, env={**os.environ, "TMPDIR": str(temporary)}) as console:
        try:
            wait_for(lambda: running_with(mark))
            assert os.listdir(temporary)
        finally:
            console.send_signal(sent)
    if sent == signal.SIGKILL:
        wait_for(lambda: not os.listdir(temporary) and not running_with(mark))
    assert not os.listdir(temporary) and not running_with(mark)


def test_the_next_start_removes_only_abandoned_folders(tmp_path, monkeypatch, session_for):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    session_for(READS).run(tmp_path / "work")
    in_use = set(tmp_path.glob(f"{scratch.PREFIX}*"))
    abandoned = write(tmp_path / f"{scratch.PREFIX}old", {"root/a": ""})
    session_for(READS).run(tmp_path / "work")
    assert not abandoned.exists() and in_use < set(tmp_path.glob(f"{scratch.PREFIX}*"))


def test_a_tracer_runs_in_place_of_the_grader(tmp_path, monkeypatch, configure, session_for):
    source = (
        "from .lines import first\n"
        "def run(code, filename, namespace, call, workspace, options):\n"
        "    exec(compile(code, filename, 'exec'), namespace)\n"
        "    return call(), [__name__, first(namespace), workspace + '/a', options]\n"
    )
    lines = "def first(namespace): return namespace['grade'].__code__.co_firstlineno"
    tracer = write(tmp_path / "tracer", {"__init__.py": source, "lines.py": lines})
    for module in ("sandbox", "process"):
        monkeypatch.setattr(f"recipes.taskfile.runner.{module}.TRACER", tracer)
    session, work = session_for(READS), write(tmp_path / "work", {"a": "1"})
    traced = session.run(work, trace={"depth": 2})
    assert traced.trace == ["opsconsole_tracer", 11, f"{work}/a", {"depth": 2}]
    assert session.run(work) == replace(traced, trace=None)
