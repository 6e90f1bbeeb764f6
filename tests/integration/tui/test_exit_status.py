import sys

import pytest

from tests.support.postgres.plans import SLOW
from tests.support.running import Command
from tests.support.terminal import Terminal

CRASHING = """
from console.main import main
from console.tui.app import ConsoleApp
ConsoleApp.action_flip_theme = lambda _: 1 / 0
main()
"""


@pytest.mark.parametrize(
    ("command", "content"), [("plan", SLOW), ("flame", "a;b 3\n")], ids=["plan", "flame"]
)
@pytest.mark.parametrize(("key", "status"), [(None, 143), ("\x14", 1)], ids=["sigterm", "crash"])
def test_a_screen_that_did_not_end_well_says_so(tmp_path, command, content, key, status):
    (tmp_path / "input").write_text(content)
    terminal = Terminal(Command(sys.executable, "-c", CRASHING), command, tmp_path / "input")
    terminal.expect("Quit")
    if key:
        terminal.type(key)
    else:
        terminal.process.terminate()
    while terminal.process.poll() is None:
        terminal.drain()
    assert terminal.process.returncode == status
