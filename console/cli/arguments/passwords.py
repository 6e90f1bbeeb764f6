"""Keeping a password in --dsn out of the process list."""

import os
import re
import sys

DSN_VARIABLE = "OPSCONSOLE_HIDDEN_DSN"
HIDDEN = "(hidden)"
HAS_PASSWORD = re.compile(r"password\s*=|://[^/]*:.*@", re.S)


def hide_password(arguments: list[str]) -> list[str]:
    """Start again with the DSN in the environment, then return the arguments as they were typed."""
    if (hidden := os.environ.pop(DSN_VARIABLE, None)) is not None:
        return [each.replace(HIDDEN, hidden) for each in arguments]
    for position, each in enumerate(arguments):
        follows_flag = position and arguments[position - 1] == "--dsn"
        dsn = each.removeprefix("--dsn=")
        if (follows_flag or dsn != each) and HAS_PASSWORD.search(dsn):
            clean = [*arguments[:position], each.replace(dsn, HIDDEN), *arguments[position + 1 :]]
            command = [sys.executable, "-P", "-m", "console", *clean]
            os.execve(sys.executable, command, os.environ | {DSN_VARIABLE: dsn})
    return arguments
