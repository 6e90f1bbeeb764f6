"""Errors for the operator: each has a cause and, where there is one, a fix."""

import errno


class Problem(Exception):
    """Something went wrong, and `fix` says what to do about it."""

    exit_status = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}\n{fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class BadInput(Problem):
    """Wrong usage, or input that can't be read."""

    exit_status = 2


def as_problem(error: BaseException) -> Problem:
    """Convert any exception to a `Problem`, so that no traceback reaches the operator."""
    if isinstance(error, Problem):
        return error
    if isinstance(error, BaseExceptionGroup):
        return as_problem(error.exceptions[0])
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        return Problem(f"{error.strerror}{where}.", "Free some space and retry." if full else "")
    return Problem(
        f"Unexpected {type(error).__name__}: {error}",
        "This is a bug. Set OPSCONSOLE_DEBUG=1 to see where it happened.",
    )
