"""The words in a screenshot, exactly as the graders' pytesseract call reads them."""

import atexit
import contextlib
import hashlib
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from recipes.core.grading.results import OcrFailed
from recipes.core.system import paths
from recipes.tools.cache import cached
from recipes.tools.capture import images

TIMEOUT_S = 120
NICENESS = 10
RETRY = "Try again, or run `opsconsole doctor`."

_running: set["subprocess.Popen[bytes]"] = set()
_cores = threading.Semaphore(os.cpu_count() or 1)


class Ocr:
    """Reads each image once: its text is cached by its hash.

    With `on_ready`, nothing waits for tesseract, and it is called when a text is ready. `known`
    gives texts by SHA-256 that need no tesseract.
    """

    def __init__(
        self,
        on_ready: Callable[[], None] | None = None,
        known: Mapping[str, str] | None = None,
        *,
        enabled: bool = True,
    ) -> None:
        self.on_ready = on_ready
        self._known = known or {}
        self._program = shutil.which("tesseract") if enabled else None

    @property
    def available(self) -> bool:
        return bool(self._known or self._program)

    def begin(self, image: bytes) -> Callable[[], str]:
        key = hashlib.sha256(image).hexdigest()
        if key in self._known or not (program := self._program):
            return lambda: self._known.get(key, "")
        # Another build of tesseract may read other words.
        file = paths.cache() / "ocr" / f"{key}-{int(os.path.getmtime(program))}.json"
        return cached(file, lambda: _read(program, image), _cores, self.on_ready)

    def read(self, image: bytes) -> str:
        return self.begin(image)()


def _read(program: str, image: bytes) -> str:
    try:
        data = _as_pytesseract_sends(image)
        return _tesseract(program, data) if data else ""
    except subprocess.TimeoutExpired as error:
        raise OcrFailed(f"tesseract did not finish within {TIMEOUT_S} s.", RETRY) from error
    except (OSError, MemoryError, ImportError) as error:
        raise OcrFailed(f"tesseract could not be run: {error!r}.", RETRY) from error


def _as_pytesseract_sends(data: bytes) -> bytes | None:
    """None for a file that can't be decoded, in which the graders find no words."""
    try:
        image = images.open_image(data)
        image.load()
        if (image.format, image.mode, image.info) == ("PNG", "RGB", {}):
            return data  # saving it again would give the same pixels, slowly
        from pytesseract.pytesseract import save

        with save(image) as (_, name):
            return Path(name).read_bytes()
    except images.TooLarge as problem:
        raise OcrFailed(problem.cause, problem.fix) from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        if isinstance(error, OSError) and error.errno:  # the system's error, not a decoder's
            raise
        return None


def _tesseract(program: str, image: bytes) -> str:
    with subprocess.Popen(
        [program, "stdin", "stdout"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # the same text, several times sooner
    ) as process:
        _running.add(process)
        try:
            with contextlib.suppress(OSError):  # only root may raise a priority
                os.setpriority(os.PRIO_PROCESS, process.pid, max(NICENESS, os.nice(0)))
            text, errors = process.communicate(image, TIMEOUT_S)
        finally:
            process.kill()
            _running.discard(process)
    if process.returncode < 0:
        raise OcrFailed(f"tesseract was killed by signal {-process.returncode}.", RETRY)
    if process.returncode:
        reason = " ".join(errors.decode(errors="replace").split())[-200:] or "no reason given"
        raise OcrFailed(f"tesseract failed with status {process.returncode} ({reason}).", RETRY)
    return text.decode()


@atexit.register
def _stop_reading() -> None:
    for process in list(_running):
        process.kill()
