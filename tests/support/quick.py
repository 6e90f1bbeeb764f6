"""`opsconsole` for tests that run a recipe many times: short dashboard windows, and faults.

FAULT=STEP:SIGNAL sends the console that signal in the middle of the step: at the first output or
progress after it has run a command, when it writes its files, or just before it ends, whichever
comes first. FAULT=STEP:SIGNAL:NAME sends it to the console's process group of that name instead.
In a step that drives the browser, that happens just as the browser is first driven.
"""

import contextlib
import os
import signal
import sys
import time

import psutil

from console.main import main
from recipes.core.engine.run import Run
from recipes.core.system.files import load_state
from recipes.core.system.processes import ProcessGroup
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.steps.support import screenshots
from recipes.tools.capture.browser import Browser

WINDOW_S = 3
BROWSER_STEPS = ("before", "after", "shoot")
PROGRAM = [sys.executable, "-m", "tests.support.quick"]


def before(owner, method, hook):
    original = getattr(owner, method)

    def hooked(*arguments, **options):
        hook(*arguments, **options)
        return original(*arguments, **options)

    setattr(owner, method, hooked)


class Fault:
    """Sent from the step's own thread, so it lands at the same place on any machine."""

    def __init__(self, step, signal_name, victim=None):
        self.step, self.signal, self.victim = step, signal.Signals[signal_name], victim
        self.workspace = None  # known once the step has run a command
        self.sent = False

    def install(self):
        append = Journal.append

        def watched(journal, entry):
            self.before_entry(journal, entry)
            append(journal, entry)
            self.after_entry(entry)

        Journal.append = watched
        if self.victim and self.step in BROWSER_STEPS:
            before(Browser, "driving", lambda *_: self.workspace and self.send())
        else:
            before(Run, "say", self.on_output)
            before(Run, "status", self.on_progress)

    def before_entry(self, journal, entry):
        if entry.step != self.step:
            return
        if entry.action == "ran":
            self.workspace = Workspace(journal.path.parent.parent)
        elif entry.action == "finished" and not self.victim:
            self.send()

    def after_entry(self, entry):
        if (entry.step, entry.action) == (self.step, "wrote") and not self.victim:
            self.send()

    def on_output(self, run, text, tone="plain"):
        if self.workspace and tone != "command":
            self.send()

    def on_progress(self, run, label, done=0, total=None):
        if self.workspace and done >= 1:
            self.send()

    def send(self):
        if self.sent:
            return
        self.sent = True
        if not self.victim:
            os.kill(os.getpid(), self.signal)
            return
        groups = load_state(self.workspace.private_dir / "processes.json")["families"]
        group = next(ProcessGroup(**each) for each in groups if each["name"] == self.victim)
        while members := group.members():
            for member in members:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.send_signal(self.signal)
            time.sleep(0.01)


if __name__ == "__main__":
    screenshots.WINDOW_S = WINDOW_S
    if fault := os.environ.get("FAULT"):
        Fault(*fault.split(":")).install()
    main()
