"""Loopback ports."""

import random
import socket

LOOPBACK = "127.0.0.1"
# Below the ports of outgoing connections, one of which could take it before the server binds it.
PORTS = range(20_000, 32_768)


def free_port() -> int:
    while not is_free(port := random.choice(PORTS)):
        pass
    return port


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
