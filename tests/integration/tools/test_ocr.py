"""A tesseract that fails is named, and is never taken for one that found no words."""

import io
import os
import subprocess
import sys
import threading

import pytest
from PIL import Image

from recipes.core.grading.results import OcrFailed
from recipes.review.scoring import score
from recipes.review.verify.runner import verify
from recipes.tools.capture import ocr
from recipes.tools.capture.ocr import Ocr
from recipes.tools.capture.screenshot_step import ScreenshotSpec, inspect
from tests.support.recorded import Recorded

AS_A_NICE_USER = """
import io, os
from PIL import Image, ImageDraw
from recipes.tools.capture.ocr import Ocr

image = Image.new("RGB", (400, 100), "white")
ImageDraw.Draw(image).text((20, 20), "Index Scan", "black", font_size=48)
image.save(png := io.BytesIO(), "PNG")
os.nice(15)
if os.geteuid() == 0:
    os.setuid(65534)
print(Ocr().read(png.getvalue()))
"""


@pytest.fixture(autouse=True)
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """Sets what a fake tesseract does, without changing its file and so the cache's key."""
    (program := tmp_path / "tesseract").write_text('#!/bin/sh\neval "$FAKE_TESSERACT"')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return lambda script: monkeypatch.setenv("FAKE_TESSERACT", script)


@pytest.fixture
def png():
    Image.new("RGB", (9, 9)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_user_under_nice_gets_the_words():
    done = subprocess.run([sys.executable, "-c", AS_A_NICE_USER], capture_output=True, text=True)
    assert done.stdout.strip() == "Index Scan", done.stderr


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo no eng.traineddata >&2; exit 1", r"status 1 \(no eng.traineddata\)"),
        ("kill -KILL $$", "killed by signal 9"),
        ("exec sleep 300", "did not finish"),
    ],
)
def test_a_failure_is_named_and_not_cached(tesseract, png, monkeypatch, script, cause):
    tesseract(script)
    with monkeypatch.context() as patch, pytest.raises(OcrFailed, match=cause):
        if "sleep" in script:
            patch.setattr(ocr, "TIMEOUT_S", 0.1)
        Ocr().read(png)
    tesseract("echo words")
    assert Ocr().read(png) == "words\n"
    tesseract("exit 1")
    assert Ocr().read(png) == "words\n"


def test_a_reader_that_does_not_wait_shows_the_failure_until_a_retry_works(tesseract, png):
    tesseract("exit 1")
    with pytest.raises(OcrFailed):
        Ocr().read(png)
    tesseract("echo words")
    ready = threading.Event()
    with pytest.raises(OcrFailed):
        Ocr(ready.set).read(png)
    assert ready.wait(60)
    assert Ocr(ready.set).read(png) == "words\n"


def test_a_file_that_is_no_image_has_no_words(tesseract, png):
    tesseract("exit 1")
    assert Ocr().read(b"junk") == Ocr().read(png[:45]) == ""


@pytest.mark.parametrize("recipe", ["postgres", "pyspy"])
def test_the_failure_is_told_beside_the_score_and_is_no_finding(tesseract, tmp_path, recipe):
    tesseract("exit 3")
    job = Recorded(recipe, tmp_path).job
    warnings = score(job).warnings
    assert warnings and all("tesseract failed with status 3" in each for each in warnings)
    assert verify(job).findings == ()
    if recipe == "pyspy":
        assert "tesseract failed" in verify(job).unchecked[0]


def test_the_screenshot_step_names_the_failure(tesseract, png):
    tesseract("exit 3")
    spec = ScreenshotSpec("a.png", "", None, words=["scan"], hits=1)
    assert "words not read: tesseract failed" in inspect(spec, png, {}).faults[0]
