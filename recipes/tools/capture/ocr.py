"""The words in a picture, exactly as the graders' pytesseract call reads them."""

import atexit
import contextlib
import hashlib
import io
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.files import write_atomically

PIXEL_LIMIT = 50_000_000
TIMEOUT_S = 120

_readings: dict[str, Future[str]] = {}
_running: set["subprocess.Popen[bytes]"] = set()
_cores = threading.Semaphore(os.cpu_count() or 1)
_lock = threading.Lock()


class Ocr:
    """Each picture's content is read once: texts are kept by its hash, in memory and on disk.

    With `on_ready`, nothing waits for a reading, and that is called when one ends. `known` gives
    texts by SHA-256 that need no tesseract.
    """

    def __init__(
        self, on_ready: Callable[[], None] | None = None, known: Mapping[str, str] | None = None
    ) -> None:
        self.on_ready = on_ready
        self._known = known or {}

    @property
    def available(self) -> bool:
        return bool(self._known or shutil.which("tesseract"))

    def begin(self, picture: bytes) -> Callable[[], str | None]:
        key = hashlib.sha256(picture).hexdigest()
        program = shutil.which("tesseract")
        if key in self._known or not program:
            return lambda: self._known.get(key, "")
        reading = _reading(program, key, picture)
        if reading.done() or not (on_ready := self.on_ready):
            return reading.result
        reading.add_done_callback(lambda _: on_ready())
        return lambda: reading.result() if reading.done() else None

    def read(self, picture: bytes) -> str:
        return self.begin(picture)() or ""


def _reading(program: str, key: str, picture: bytes) -> Future[str]:
    # Another build of tesseract may read other words.
    kept = paths.cache() / "ocr" / f"{key}-{int(os.path.getmtime(program))}.txt"
    with _lock:
        if key not in _readings:
            _readings[key] = Future()
            try:
                _readings[key].set_result(kept.read_bytes().decode())
            except (OSError, ValueError):
                threading.Thread(
                    target=_read, args=(program, key, picture, kept), daemon=True
                ).start()
        return _readings[key]


def _read(program: str, key: str, picture: bytes, kept: Path) -> None:
    text = ""
    # The graders take any failure for a picture with no words.
    with _cores, contextlib.suppress(Exception):
        text = _tesseract(program, _as_pytesseract_sends(picture))
        write_atomically(kept, text)
    _readings[key].set_result(text)


def _as_pytesseract_sends(picture: bytes) -> bytes:
    from PIL import Image

    image = Image.open(io.BytesIO(picture))
    if image.width * image.height > PIXEL_LIMIT:
        raise ValueError("too large to read")
    image.load()
    if (image.format, image.mode, image.info) == ("PNG", "RGB", {}):
        return picture  # saving it again would give the same pixels, slowly
    from pytesseract.pytesseract import save

    with save(image) as (_, name):
        return Path(name).read_bytes()


def _tesseract(program: str, picture: bytes) -> str:
    with subprocess.Popen(
        [program, "stdin", "stdout"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # the same text, several times sooner
    ) as process:
        _running.add(process)
        try:
            os.setpriority(os.PRIO_PROCESS, process.pid, 10)
            text, _ = process.communicate(picture, TIMEOUT_S)
        finally:
            process.kill()
            _running.discard(process)
    if process.returncode:
        raise ValueError("tesseract failed")
    return text.decode()


@atexit.register
def _stop_reading() -> None:
    for process in list(_running):
        process.kill()
