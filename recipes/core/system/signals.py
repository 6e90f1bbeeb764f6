"""The signals that ask a command to stop."""

import signal

SIGNAL_STATUS_BASE = 128
"""A shell reports this plus n as the status of a command that signal n ended."""


def survives_hang_up() -> bool:
    """Whether the command was started with `nohup`."""
    return signal.getsignal(signal.SIGHUP) is signal.SIG_IGN


def termination_signals() -> tuple[signal.Signals, ...]:
    return (signal.SIGTERM,) if survives_hang_up() else (signal.SIGTERM, signal.SIGHUP)
