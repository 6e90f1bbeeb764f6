"""Running the installed command, and finding what it left behind."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

OPSCONSOLE = str(Path(sys.executable).with_name("opsconsole"))
TAG = "OPSCONSOLE_TEST_TAG"


def wait_for(condition, what, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline, what()
        time.sleep(0.1)
    return found


class Command:
    """Starts `opsconsole` with a tag in its environment, which every descendant inherits."""

    def __init__(self, *program, **env):
        self.program = program or [OPSCONSOLE]
        self.tag = os.urandom(8).hex()
        self.env = os.environ | env | {TAG: self.tag}
        self._seen = set()

    def start(self, *arguments, **popen):
        usual = {"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1, "env": self.env}
        command = [*self.program, *map(str, arguments)]
        return subprocess.Popen(command, text=True, **(usual | popen))

    def run(self, *arguments, **popen):
        process = self.start(*arguments, **popen)
        while True:
            try:
                out, err = process.communicate(timeout=0.5)
                break
            except subprocess.TimeoutExpired:
                self.note_descendants(process)
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def note_descendants(self, process):
        """Postgres and Chromium write over their environment, so the tag alone would miss some."""
        with contextlib.suppress(psutil.Error):
            self._seen |= set(psutil.Process(process.pid).children(recursive=True))

    def living(self):
        """Whatever the commands started that still runs, as command lines."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                ours = process in self._seen or process.environ().get(TAG) == self.tag
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(" ".join(process.cmdline()))
        return found
