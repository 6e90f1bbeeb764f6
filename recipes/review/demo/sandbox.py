"""A scratch copy of a run, whose files really change and are scored again by the real rubric."""

import csv
import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import assets
from recipes.core.engine.recipe import Job
from recipes.core.grading.results import Results
from recipes.core.grading.scorecard import Scorecard
from recipes.core.grading.verdicts import Verdicts
from recipes.core.system.files import MB, load_state, read_bytes, write_atomically
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import Workspace
from recipes.review.demo.demo_edits import Change, Demo, DemoFiles
from recipes.review.demo.playing import Files, Player, ScenarioResult, file_changes
from recipes.review.scoring import Provisional, score
from recipes.tools.capture.ocr import Ocr

SIZE_LIMIT = 256 * MB
FILE_LIMIT = 2000
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error)


class Sandbox(Player[Change]):
    """Every state is rebuilt from the original, so any change can be undone in any order."""

    def __init__(self, demo: Demo, folder: str | Path | None = None) -> None:
        self.demo = demo
        self.source = None if folder is None else Workspace.at(folder)
        self.on_read: Callable[[], Any] | None = None
        """If set, no score waits for OCR or `verify`, and this is called when they have more."""
        recording = demo.recording or assets.path(f"demo/{demo.recipe.name}")
        source = self.source or Workspace(recording)
        if not source.results.is_dir():
            raise BadInput(
                f"There is no results folder in {source.root}.",
                "Give -w the folder that holds results/, or leave it out for the recorded run.",
            )
        self._original: Files = _read(source.results)
        self._written = self._original
        input_files = _input_files(source, demo.recipe.inputs)
        self._ocr_texts: dict[str, str] = load_state(recording / "recording.json").get("ocr", {})
        if self.source:
            hashes = {hashlib.sha256(data).hexdigest() for data in self._original.values()}
            self._ocr_texts = {key: text for key, text in self._ocr_texts.items() if key in hashes}
        self._cards: dict[tuple[Change, ...], Scorecard] = {}
        self._lock = threading.Lock()
        self._closed = False
        self.workspace = Workspace.at(tempfile.mkdtemp(prefix="opsconsole-demo-"))
        try:
            self.workspace.results.mkdir()
            for name, data in input_files.items():
                write_atomically(self.workspace.root / name, data)
            self._write(self._original)
        except BaseException:
            self.close()
            raise
        self.job = Job(demo.recipe, self.workspace)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            shutil.rmtree(self.workspace.root, ignore_errors=True)

    @property
    def names(self) -> list[str]:
        return sorted(self._written)

    def play(self, changes: Sequence[Change], against: Sequence[Change] | None) -> ScenarioResult:
        """Put the scratch copy in the state that `changes` lead to, and score it."""
        changes, against = tuple(changes), tuple(changes if against is None else against)
        old_state, new_state = self.preview(against), self.preview(changes)
        with self._lock:
            if self._closed:
                raise Problem("The demo has ended.")
            before = self._cards.get(against) or self._score(against, old_state)
            card = self._score(changes, new_state)
        return ScenarioResult(
            card, before, tuple(file_changes(old_state.files, new_state.files)), against != changes
        )

    def edit_by_hand(self) -> Change | None:
        """The edits that the user made in the scratch copy since the last `play`."""
        with self._lock:
            found = _read(self.workspace.results)
            names = [change.name for change in file_changes(self._written, found)]

        def edit(state: DemoFiles) -> None:
            state.files = {name: data for name, data in state.files.items() if name not in names}
            state.files |= {name: found[name] for name in names if name in found}

        title, text = f"Your edit of {', '.join(names)}", "It is undone like any other change."
        return Change("by-hand", title, text, (edit,)) if names else None

    def preview(self, changes: Sequence[Change]) -> DemoFiles:
        """Apply the changes in memory. Raises `Problem` if a file that they need is missing."""
        state = DemoFiles(dict(self._original))
        for change in changes:
            try:
                for edit in change.edits:
                    edit(state)
            except PARSE_ERRORS as error:
                raise Problem("The files that this changes are not in the task's form.") from error
        return state

    def _score(self, changes: tuple[Change, ...], state: DemoFiles) -> Scorecard:
        self._write(state.files)
        reader = Ocr(self.on_read, self._ocr_texts if state.has_ocr else {}, enabled=state.has_ocr)
        rubric = self.demo.rubric
        verdicts = None
        if state.judge_fails:
            verdicts = Verdicts({}, "failed", "simulated", "simulated")
        elif state.judge:
            shown = rubric.judged_pictures(Results(self.workspace, reader))
            answers = {key: float(state.judge(key, shown)) for key in rubric.judge_questions}
            verdicts = Verdicts(answers, source="simulated")
        self.job = Job(self.demo.recipe, self.workspace, verdicts=verdicts)
        card = score(self.job, reader)
        if not isinstance(card, Provisional):
            self._cards[changes] = card
        return card

    def _write(self, files: Files) -> None:
        for change in file_changes(_read(self.workspace.results), files):
            (self.workspace.results / change.name).unlink(missing_ok=True)
            if change.how != "removed":
                write_atomically(self.workspace.results / change.name, files[change.name])
        self._written = dict(files)


def _read(folder: Path) -> dict[str, bytes]:
    """The regular files. Links are read through, so no change can reach what they point to."""
    sizes: dict[Path, int] = {}
    seen = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        folders[:] = [
            name for name in folders if not here.resolve().is_relative_to((here / name).resolve())
        ]
        seen += len(names) + len(folders)
        if seen > FILE_LIMIT:
            raise BadInput(f"{folder} has more than the demo's limit of {FILE_LIMIT:,} files.")
        sizes |= {path: path.stat().st_size for name in names if (path := here / name).is_file()}
    if sum(sizes.values()) > SIZE_LIMIT:
        raise BadInput(f"{folder} holds more than the demo's limit of {SIZE_LIMIT // MB} MB.")
    return {path.relative_to(folder).as_posix(): read_bytes(path, SIZE_LIMIT) for path in sizes}


def _input_files(source: Workspace, inputs: Sequence[str]) -> dict[str, bytes]:
    """What the checks read outside results/. A real verdict is not copied."""
    paths = [source.root / name for name in inputs]
    paths += [
        *source.root.glob("gt/*"),
        source.state_dir / "journal.jsonl",
        *source.state_dir.glob("notes/*"),
    ]
    return {
        path.relative_to(source.root).as_posix(): read_bytes(path, 32 * MB)
        for path in paths
        if path.is_file()
    }
