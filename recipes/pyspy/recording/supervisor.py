"""The parent of a program that the console starts: `supervisor.py STATUS_FILE [--under] COMMAND`.

It adopts what a script leaves in the background, so that py-spy finds the whole program under one
pid, and records each exit status, which py-spy would lose. When its standard input closes, the
console has gone, and it stops the program.

With --under it first leaves a process above itself, which execs py-spy when it reads a command
from the descriptor in $OPSCONSOLE_EXEC_FD. Yama lets a process attach only to its descendants.
"""

import contextlib
import ctypes
import json
import os
import signal
import sys
import threading
import time

EXEC_FD_VARIABLE = "OPSCONSOLE_EXEC_FD"
PR_SET_CHILD_SUBREAPER = 36
GRACE_S = 5
_stopping = threading.Lock()


def _fork_waiting_parent() -> None:
    pipe = int(os.environ.pop(EXEC_FD_VARIABLE))
    if not os.fork():
        os.close(pipe)
        return
    os.dup2(pipe, 0)
    if line := sys.stdin.readline():
        request = json.loads(line)
        log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.execvp(request["command"][0], request["command"])
    os._exit(0)


def stop_descendants() -> None:
    import psutil

    for sent in (signal.SIGTERM, signal.SIGKILL):
        descendants = psutil.Process().children(recursive=True)
        for each in descendants:
            with contextlib.suppress(psutil.Error):
                each.send_signal(sent)
                each.resume()  # one that is stopped would not see the signal
        deadline = time.monotonic() + GRACE_S
        while any(each.is_running() for each in descendants) and time.monotonic() < deadline:
            time.sleep(0.02)


def _stop_with_the_console() -> None:
    os.read(0, 1)
    with _stopping:
        stop_descendants()


def main(status_file: str, *arguments: str) -> None:
    if arguments[0] == "--under":
        _fork_waiting_parent()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with open(status_file, "w", buffering=1) as statuses:
        print(os.getpid(), file=statuses)
        os.posix_spawnp(
            "bash",
            ["bash", "-c", arguments[-1]],
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # else it inherits Python's SIG_IGN
        )
        threading.Thread(target=_stop_with_the_console, daemon=True).start()
        with contextlib.suppress(ChildProcessError):
            while True:
                print(os.waitstatus_to_exitcode(os.wait()[1]), file=statuses)
    with _stopping:
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
