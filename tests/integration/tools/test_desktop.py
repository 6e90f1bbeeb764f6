import os
import signal
import subprocess
import sys
from io import BytesIO

import pytest
from PIL import Image

from recipes.core.system.problems import Problem
from recipes.tools.capture.desktop import Desktop, Region

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="needs Xvfb")


@pytest.fixture
async def desktop(tmp_path, processes):
    desktop = Desktop(tmp_path, processes)
    await desktop.start()
    yield desktop
    await desktop.stop()


async def test_grabs_are_cut_to_the_screen(desktop):
    assert desktop.private
    assert "DISPLAY" not in os.environ
    assert Image.open(BytesIO(desktop.grab())).size == (1920, 1200)
    assert Image.open(BytesIO(desktop.grab(Region(1900, -10, 100, 50)))).size == (20, 40)
    with pytest.raises(Problem, match="nothing of the screen"):
        desktop.grab(Region(5000, 0, 10, 10))


async def test_the_private_display_needs_its_cookie(desktop):
    def connects(**changes):
        command = [sys.executable, "-c", "import mss; mss.MSS().close()"]
        environment = os.environ | desktop.environment | changes
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    assert connects()
    assert not connects(XAUTHORITY=os.devnull)


async def test_two_run_side_by_side(desktop, tmp_path, processes):
    other = Desktop(tmp_path / "other", processes)
    await other.start()
    assert other.environment["DISPLAY"] != desktop.environment["DISPLAY"]
    await other.stop()
    assert desktop.grab()


async def test_a_dead_display_is_a_problem_and_starts_again(desktop):
    desktop.grab()
    desktop._xvfb.process.send_signal(signal.SIGKILL)
    await desktop._xvfb.wait()
    with pytest.raises(Problem, match="display"):
        desktop.pixels()
    await desktop.start()
    assert desktop.grab()
