"""The parent of a profiled command: `python -m … SOCKET_FD COMMAND…`.

It changes nothing that the command inherits. It adopts what the command leaves in the background,
reports the exit status, and stops them all if the profiler goes away without releasing them.
"""

import contextlib
import ctypes
import os
import signal
import sys
import threading

from recipes.pyspy.recording.supervisor import PR_SET_CHILD_SUBREAPER, stop_descendants

PR_SET_PTRACER = 0x59616D61
RELEASE = b"r"
TERMINAL_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM)


def original_environment() -> dict[str, str]:
    """Without the LC_CTYPE that Python sets for itself when it starts in the C locale."""
    environment = dict(os.environ)
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as given:
        if b"\0LC_CTYPE=" not in b"\0" + given.read():
            environment.pop("LC_CTYPE", None)
    return environment


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _start(command: list[str], channel: int) -> int:
    profiler = os.getppid()
    if pid := os.fork():
        return pid
    try:
        # Under Yama, this lets the profiler's py-spy attach although it is no ancestor.
        _prctl(PR_SET_PTRACER, profiler)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.write(channel, f"pid {os.getpid()}\n".encode())
        os.execvpe(command[0], command, original_environment())
    except OSError as error:
        os.write(channel, f"errno {error.errno}\n".encode())
    finally:
        os._exit(127)


def _report_statuses(command_pid: int, channel: int) -> None:
    with contextlib.suppress(OSError):
        while True:
            pid, status = os.wait()
            kind = "status" if pid == command_pid else "orphan"
            os.write(channel, f"{kind} {os.waitstatus_to_exitcode(status)}\n".encode())


def _report_signal(channel: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.write(channel, f"signal {number}\n".encode())


def main(channel: int, command: list[str]) -> None:
    os.set_inheritable(channel, False)
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    for number in TERMINAL_SIGNALS:
        # A handler ends at exec, where ignoring would be inherited.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: _report_signal(channel, received))
    pid = _start(command, channel)
    threading.Thread(target=_report_statuses, args=(pid, channel), daemon=True).start()
    released = False
    with contextlib.suppress(OSError):
        released = os.read(channel, 1) == RELEASE
    if not released:
        stop_descendants()
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
