"""Messages over a socket, one JSON object a line. Each side waits for the other's answer."""

from __future__ import annotations

import json
from socket import socket as Socket
from typing import Any


class Channel:
    def __init__(self, socket: Socket) -> None:
        self.socket = socket
        self._buffer = bytearray()

    @property
    def waiting_bytes(self) -> int:
        return len(self._buffer)

    def send(self, message: dict[str, Any]) -> None:
        self.socket.sendall(json.dumps(message, default=str).encode() + b"\n")

    def receive(self) -> dict[str, Any]:
        while (message := self.receive_some()) is None:
            pass
        return message

    def receive_some(self) -> dict[str, Any] | None:
        """Read once. None if the message is not whole yet."""
        if not (data := self.socket.recv(1 << 18)):
            raise EOFError
        self._buffer += data
        if not data.endswith(b"\n"):
            return None
        text, self._buffer = self._buffer, bytearray()
        if not isinstance(message := json.loads(text), dict):
            raise ValueError("a message is a JSON object")
        return message
