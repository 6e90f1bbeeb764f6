"""The signals that ask a command to stop."""

import signal


def survives_hang_up() -> bool:
    """Whether the command was started with `nohup`."""
    return signal.getsignal(signal.SIGHUP) is signal.SIG_IGN


def termination_signals() -> tuple[signal.Signals, ...]:
    return (signal.SIGTERM,) if survives_hang_up() else (signal.SIGTERM, signal.SIGHUP)
