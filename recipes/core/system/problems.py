"""Errors for the operator: each has a cause and, where there is one, a fix."""

import errno
import os
import shutil

from recipes.core.system.text import printable

FREE_SPACE = "Free some space and retry."
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
COMPILED_ON_DEMAND = {"postgast": "The SQL parser"}
FIXES = {
    errno.EROFS: "Make that disk writable, or use a folder on another one.",
    errno.EACCES: "Check who owns it and its folder.",
}


class Problem(Exception):
    """Something went wrong, and `fix` says what to do about it."""

    exit_status = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        # Both quote names that others chose, and are printed in many places.
        cause, fix = printable(cause), printable(fix)
        if full_disk_line(cause) and FREE_SPACE not in fix:
            fix = FREE_SPACE
        super().__init__(f"{cause}\n{fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class BadInput(Problem):
    """Wrong usage, or input that can't be read."""

    exit_status = 2


def full_disk_line(output: str) -> str:
    """Programs report a full disk by the C library's message, and Postgres also by a hint."""
    messages = [*map(os.strerror, FULL_DISK), "Check free disk space"]
    lines = reversed(output.splitlines())
    return next((line.strip() for line in lines if any(each in line for each in messages)), "")


def as_problem(error: BaseException) -> Problem:
    """Convert any exception to a `Problem`, so that no traceback reaches the operator."""
    if isinstance(error, Problem):
        return error
    if isinstance(error, BaseExceptionGroup):
        return as_problem(error.exceptions[0])
    if isinstance(error, OSError) and error.strerror:
        # A failed copy names its source first.
        file = error.filename2 or error.filename
        where = f": {file}" if file else ""
        return Problem(f"{error.strerror}{where}.", FIXES.get(error.errno or 0, ""))
    if isinstance(error, shutil.Error) and isinstance(error.args[0], list):
        _, target, why = error.args[0][0]  # copytree lists every file that failed
        return Problem(f"Can't copy to {target}: {why}")
    if isinstance(error, ModuleNotFoundError) and error.name in COMPILED_ON_DEMAND:
        return Problem(
            f"{COMPILED_ON_DEMAND[error.name]} is not installed: it has no wheel for this Python "
            "or processor.",
            "`opsconsole doctor --fix` builds it, with a C compiler and make.",
        )
    notes = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
    return Problem(
        f"Unexpected {type(error).__name__}: {error}{notes}",
        "This is a bug. Set OPSCONSOLE_DEBUG=1 to see where it happened.",
    )
