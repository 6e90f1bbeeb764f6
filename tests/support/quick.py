"""`opsconsole` for tests that run a recipe many times: short dashboard windows, and faults.

FAULT=STEP:SIGNAL sends the console that signal in the middle of the step: when the step is about to
write its files, a second into its first command, or just before it ends, whichever comes first.
FAULT=STEP:SIGNAL:NAME sends it to the console's process of that name instead.
"""

import os
import signal
import sys
import threading

from console.main import main
from recipes.core.system.files import load_state
from recipes.core.system.processes import ProcessGroup
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.steps.support import screenshots

WINDOW_S = 3
PROGRAM = [sys.executable, "-m", "tests.support.quick"]


def plant(step, signal_name, victim=None):
    append, once = Journal.append, threading.Lock()

    def strike(journal):
        if not once.acquire(blocking=False):
            return
        if not victim:
            os.kill(os.getpid(), signal.Signals[signal_name])
            return
        ledger = load_state(Workspace(journal.path.parent.parent).private_dir / "processes.json")
        family = next(ProcessGroup(**each) for each in ledger["families"] if each["name"] == victim)
        for member in family.members():
            member.send_signal(signal.Signals[signal_name])

    def watched(journal, entry):
        if entry.step == step and entry.action == "finished":
            strike(journal)
        append(journal, entry)
        if entry.step == step and entry.action == "wrote":
            strike(journal)
        if entry.step == step and entry.action == "ran":
            threading.Timer(1, strike, [journal]).start()

    Journal.append = watched


if __name__ == "__main__":
    screenshots.WINDOW_S = WINDOW_S
    if fault := os.environ.get("FAULT"):
        plant(*fault.split(":"))
    main()
