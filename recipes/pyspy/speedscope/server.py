"""speedscope's files and one profile, on loopback behind a random secret."""

import asyncio
import mimetypes
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from recipes.core.system.ports import LOOPBACK
from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.speedscope.framing import Framing


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_: Any) -> None:
        """A browser that hangs up must not print over the console."""


class Speedscope:
    def __init__(self, page: Path) -> None:
        self.framing: Framing | None = None
        self.port = 0
        self._files = {file.name: file for file in page.parent.iterdir() if file.is_file()}
        self._secret = secrets.token_urlsafe(18)
        self._server: _Server | None = None

    @property
    def alive(self) -> bool:
        return self._server is not None

    @property
    def url(self) -> str:
        view = self.framing.view if self.framing else "left-heavy"
        page = f"http://{LOOPBACK}:{self.port}/{self._secret}/index.html"
        return f"{page}#profileURL={PROFILE}&view={view}"

    async def start(self) -> None:
        content = self._content

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                if (body := content(self.path)) is None:
                    self.send_error(HTTPStatus.NOT_FOUND)
                    return
                self.send_response(HTTPStatus.OK)
                kind = mimetypes.guess_type(self.path)[0] or "application/octet-stream"
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Cache-Control", "no-store")
                self.send_header("Referrer-Policy", "no-referrer")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                """The paths hold the secret."""

        self._server = _Server((LOOPBACK, 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    async def stop(self) -> None:
        server, self._server = self._server, None
        if server:
            await asyncio.to_thread(server.shutdown)
            server.server_close()

    def _content(self, path: str) -> bytes | None:
        secret, _, name = path.removeprefix("/").partition("/")
        if not secrets.compare_digest(secret.encode(), self._secret.encode()):
            return None
        if name == PROFILE and self.framing:
            return self.framing.document
        return self._files[name].read_bytes() if name in self._files else None
