import contextlib
import os
import signal
import subprocess
import sys
from io import BytesIO

import psutil
import pytest
from PIL import Image

from recipes.core.system.problems import Problem
from recipes.core.system.processes import Processes
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.desktop import Desktop

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="needs Xvfb")

CONSOLE = """
import asyncio, sys
from pathlib import Path
from recipes.core.system.processes import Processes
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.desktop import Desktop

async def main(home):
    processes = Processes(home / "processes.json")
    browser = Browser(home, processes, Desktop(home, processes))
    try:
        await browser.start()
        print(flush=True)
        await asyncio.sleep(300)
    finally:
        await browser.stop()
        processes.stop_all()

try:
    asyncio.run(main(Path(sys.argv[1])))
except KeyboardInterrupt:
    pass
"""


async def test_on_a_small_desktop_it_fits_and_survives_a_crash(tmp_path, processes, monkeypatch):
    monkeypatch.setattr("recipes.tools.capture.desktop.PRIVATE_SCREEN", "1366x768x24")
    operators = Desktop(tmp_path / "operator", processes)
    await operators.start()
    for name, value in operators.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
    desktop = Desktop(tmp_path, processes)
    browser = Browser(tmp_path, processes, desktop)
    try:
        await browser.start()
        await browser.page.set_content("<body style='background: #f00'>")
        await browser.settle()
        image = Image.open(BytesIO(desktop.grab(await browser.region())))
        assert not desktop.private
        assert 1360 <= image.width <= 1366
        assert 760 <= image.height <= 768
        assert image.getpixel((600, 110)) == (255, 0, 0), "a bar has pushed the page down"

        for process in browser._driver.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                process.kill()
        with pytest.raises(Problem, match="could not count: it was closed or it crashed"):  # noqa: SIM117
            with browser.driving("count"):
                await browser.page.evaluate("1 + 1")
        await browser.start()
        assert await browser.page.evaluate("1 + 1") == 2
    finally:
        await browser.stop()
        await desktop.stop()
        await operators.stop()


async def test_a_browser_that_does_not_start_says_why(tmp_path, processes, monkeypatch):
    broken = tmp_path / "chromium"
    broken.write_text("#!/bin/sh\necho 'libnss3.so: cannot open' >&2\nexit 127\n")
    broken.chmod(0o755)
    monkeypatch.setenv("OPSCONSOLE_BROWSER", str(broken))
    with pytest.raises(Problem, match="did not start: libnss3"):
        await Browser(tmp_path, processes, Desktop(tmp_path, processes)).start()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_console_is_quiet_and_leaves_nothing(tmp_path, sent):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", CONSOLE, tmp_path]
    with subprocess.Popen(command, start_new_session=True, **pipes) as console:
        assert console.stdout.readline()
        started = psutil.Process(console.pid).children(recursive=True)
        (os.killpg if sent == signal.SIGINT else os.kill)(console.pid, sent)
        assert console.communicate(timeout=60)[1] == b""
    if sent == signal.SIGKILL:
        assert "Xvfb" in Processes(tmp_path / "processes.json").stop_leftovers()
    assert len(started) > 3
    assert not list(filter(running, started))


def running(process):
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
