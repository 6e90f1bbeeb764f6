"""A copy of a recipe's recorded run, to alter and then verify."""

import hashlib
import io
import json
import re
import shutil
from unittest import mock

from PIL import Image

import assets
from console import catalog
from recipes.core.engine.recipe import Job
from recipes.core.system.files import load_state
from recipes.core.workspace.workspace import Workspace
from recipes.review.verify.runner import verify
from recipes.tools.capture.ocr import Ocr
from tests.support import reference


class Recorded:
    def __init__(self, recipe, folder):
        self.recipe = recipe
        self.root = folder / "work"
        self.results = self.root / "results"
        shutil.copytree(assets.path(f"demo/{recipe}"), self.root)
        self.words = load_state(self.root / "recording.json").get("ocr", {})
        self.job = Job(catalog.find(recipe), Workspace(self.root))

    def reader(self, on_ready=None):
        return Ocr(on_ready, self.words)

    def read(self, name):
        return (self.results / name).read_text()

    def write(self, name, content):
        data = content.encode() if isinstance(content, str) else content
        (self.results / name).write_bytes(data)

    def replace(self, name, pattern, replacement, count=0):
        text, made = re.subn(pattern, replacement, self.read(name), count=count, flags=re.M)
        assert made, f"{name} has no {pattern}"
        self.write(name, text)

    def load(self, name):
        return json.loads(self.read(name))

    def dump(self, name, value):
        self.write(name, json.dumps(value, indent=2))

    def picture(self, name):
        return Image.open(io.BytesIO((self.results / name).read_bytes())).convert("RGB")

    def save(self, name, image, compress_level=1):
        image.save(self.results / name, "PNG", compress_level=compress_level)

    def findings(self):
        return [str(each) for each in verify(self.job, self.reader()).findings]

    def reference_scores(self):
        """With no judge, and with one who says yes. The recorded pictures aren't read again."""
        pictures = (path.read_bytes() for path in self.results.glob("*.png"))
        known = {d: self.words[h] for d in pictures if (h := _digest(d)) in self.words}
        yes = dict.fromkeys(self.job.recipe.rubric.vision.questions, 1)
        with mock.patch.dict(reference._texts, known):
            scores = [reference.grade(self.recipe, self.root, each) for each in (None, yes)]
        return [round(each["overall_score"], 6) for each in scores]


def _digest(data):
    return hashlib.sha256(data).hexdigest()


def registry():
    """A list, and a decorator that adds a function to it along with what is expected of it."""
    listed = []

    def add(*expected):
        def decorate(function):
            listed.append((function, *expected))
            return function

        return decorate

    return listed, add
