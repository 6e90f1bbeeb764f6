"""Running the installed command, and finding what it left behind."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

OPSCONSOLE = str(Path(sys.executable).with_name("opsconsole"))
TAG = "OPSCONSOLE_TEST_TAG"


class Command:
    """Starts `opsconsole` with a tag in its environment, which every descendant inherits."""

    def __init__(self, program=OPSCONSOLE, **env):
        self.program = program
        self.tag = os.urandom(8).hex()
        self.env = os.environ | env | {TAG: self.tag}

    def start(self, *arguments, **popen):
        streams = {"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1}
        command = [self.program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, text=True, **(streams | popen))

    def run(self, *arguments, **popen):
        process = self.start(*arguments, **popen)
        out, err = process.communicate()
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def living(self):
        """The tagged processes. Postgres hides the tag in its children, so those are added."""
        found = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get(TAG) == self.tag:
                    found |= {process, *process.children(recursive=True)}
        return list(found)
