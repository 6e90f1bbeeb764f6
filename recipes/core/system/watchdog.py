"""A process that cleans up a folder after this one, even if this one is killed."""

import subprocess
import sys
from pathlib import Path


def start_watchdog(module: str, folder: Path) -> "subprocess.Popen[bytes]":
    """Run `module` as a program, which calls `wait_for_parent` and then cleans up."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def wait_for_parent() -> Path:
    """In the watchdog: return its folder once the process that started it has ended."""
    sys.stdin.read()  # the pipe closes when the parent ends
    return Path(sys.argv[1])
