"""Whatever happens to `profile` or its program, what was recorded is kept and nothing is left."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.pyspy.program_workspace import WORK
from tests.support.running import OPSCONSOLE, Command

pytestmark = pytest.mark.matrix

# It says when it has worked for long enough to have been sampled.
READY = "spin(2); print('ready', os.getpid(), file=sys.stderr, flush=True)\n"
WITH_CHILD = "import subprocess; subprocess.Popen(['sleep', '300'])\n"


class Profiling:
    def __init__(self, folder):
        self.command, self.output, self.job = Command(), folder / "profile.json", folder / "job.py"
        self.process = None

    def start(self, program):
        """Returns the program's pid, once it is ready."""
        self.job.write_text(WORK + program)
        arguments = ("profile", "--json", "-o", self.output, "--", sys.executable, self.job)
        self.process = self.command.start(*arguments, start_new_session=True)
        return next(int(line.split()[1]) for line in self.process.stderr if "ready" in line)

    def finish(self):
        out, err = self.process.communicate(timeout=120)
        assert "Unexpected" not in err and self.command.living() == []
        answer = json.loads(out)
        assert self.command.json("flame", answer["output"])["own_code"] == answer["own_code"]
        return answer

    def until_nothing_is_left(self):
        deadline = time.monotonic() + 60
        while living := self.command.living():
            assert time.monotonic() < deadline, living
            time.sleep(0.1)


@pytest.fixture
def profiling(tmp_path):
    started = Profiling(tmp_path)
    yield started
    if started.process:
        started.process.kill()


@pytest.mark.parametrize("to_group", [True, False])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_profile_and_reaches_the_program_once(profiling, sent, to_group):
    seen = profiling.job.with_name("seen")
    handler = (
        "import signal\n"
        f"def leave(*_): open({str(seen)!r}, 'a').write('x'); time.sleep(1); os._exit(9)\n"
        f"signal.signal({sent}, leave)\n"
    )
    profiling.start(f"{WITH_CHILD}{handler}{READY}spin(300)")
    (os.killpg if to_group else os.kill)(profiling.process.pid, sent)
    answer = profiling.finish()
    assert (profiling.process.returncode, answer["interrupted"]) == (128 + sent, True)
    assert (answer["own_code"][0]["name"], answer["exit_status"]) == ("spin", 9)
    assert seen.read_text() == "x"


def test_a_program_that_ignores_ctrl_c_is_ended(profiling):
    profiling.start(f"import signal; signal.signal(2, signal.SIG_IGN)\n{READY}spin(300)")
    os.killpg(profiling.process.pid, signal.SIGINT)
    assert profiling.finish()["own_code"][0]["name"] == "spin"


def test_a_profiler_that_is_killed_leaves_nothing_running_and_the_old_file_whole(profiling):
    profiling.output.write_text("earlier")
    profiling.start(f"{WITH_CHILD}{READY}spin(300)")
    profiling.process.kill()
    profiling.process.wait()
    profiling.until_nothing_is_left()
    assert profiling.output.read_text() == "earlier"


def test_a_program_that_is_killed_keeps_its_profile(profiling):
    os.kill(profiling.start(f"{READY}spin(300)"), signal.SIGKILL)
    answer = profiling.finish()
    assert (answer["own_code"][0]["name"], answer["exit_status"]) == ("spin", 137)


def test_a_py_spy_that_is_killed_is_replaced_and_the_loss_is_told(profiling):
    go = profiling.job.with_name("go")
    profiling.start(
        f"{READY}while not os.path.exists({str(go)!r}): spin(.1)\n"
        "def later():\n    end = time.time() + 3\n    while time.time() < end: pass\nlater()"
    )
    killed = []
    while not killed:
        for each in psutil.Process(profiling.process.pid).children():
            with contextlib.suppress(psutil.Error):
                if each.name() == "py-spy":
                    each.kill()
                    killed.append(each)
    go.touch()
    answer = profiling.finish()
    assert "later" in {each["name"] for each in answer["own_code"]}
    assert any("were lost" in each for each in answer["warnings"])
    assert answer["exit_status"] == 0


def test_a_program_that_calls_exec_is_followed(profiling):
    second = f"{WORK.replace('spin', 'second')}second(2)"
    profiling.start(f"{READY}os.execv(sys.executable, [sys.executable, '-c', {second!r}])")
    assert {each["name"] for each in profiling.finish()["own_code"][:2]} == {"spin", "second"}


@pytest.mark.skipif(os.geteuid() or not shutil.which("unshare"), reason="needs to mount")
def test_a_full_disk_keeps_the_profile_elsewhere(tmp_path):
    (full := tmp_path / "full").mkdir()
    fill = 'mount -t tmpfs -o size=4k tmpfs "$0" && head -c 4096 /dev/zero > "$0/f" && exec "$@"'
    private = ["unshare", "-m", "--propagation", "private"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    command = Command(*private, "sh", "-c", fill, str(full), OPSCONSOLE)
    program = (sys.executable, "-c", f"{WORK}spin(2)")
    done = command.run("profile", "--json", "-o", full / "p.json", "--", *program)
    assert (done.returncode, "No space left" in done.stderr) == (1, True)
    kept = Command().json("flame", json.loads(done.stdout)["output"])
    assert kept["own_code"][0]["name"] == "spin"
