"""What the checks share: the task, the runs so far, and the leads."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .formats.documents import MAX_DOCUMENT_BYTES, REPLY, Document, is_text, suffix_of
from .given import Given
from .running.folder import Work
from .running.trials import OVERALL, Trial, Trials
from .source.keys import Source

MAX_DOCUMENTS = 12


class Context:
    def __init__(self, order: dict[str, Any], workspace: str, call: Callable[..., Any]) -> None:
        self.source = Source(order["code"])
        self.trials = Trials(order["code"], workspace, call, order["seconds"], order["quick"])
        self.folder = self.trials.folder
        self.is_solved: bool = order["solved"]
        self.inputs: list[str] = order["inputs"]
        """Those that the work leaves as they are."""
        self.edited_inputs: list[str] = order["edited_inputs"]
        self.originals = {n: text.encode("latin-1") for n, text in order["originals"].items()}
        """The inputs that the right work has changed or removed, as they were."""
        self.lacks_inputs: bool = order["lacks_inputs"]
        self.idle: dict[str, float] = order["idle"]
        self.work_files: list[str] = order["work_files"]
        self.trials.work_files = self.work_files[:50]
        self.start: Work = {REPLY: order["reply"].encode()} if order["reply"] else {}
        self._reserved: list[str] = ["gt", *order["reserved"]]
        original = self.folder.original
        given = {name: original.get(name, b"") for name in self.inputs}
        given.update({name: original.get(name, b"") for name in self.edited_inputs})
        self.given = Given(order["prompt"], {**given, **self.originals}, order["asked_for"])
        self.undone: Work = {**dict.fromkeys(self.work_files), **self.originals}
        """The changes that bring back the untouched inputs."""
        self.unstable: set[str] = set()
        self.checking_values: set[str] = set()
        """The keys that some wrong value was seen to lower."""
        self.leads: list[dict[str, Any]] = []
        self.lacking: set[str] = set()
        """The grader's own files that it looked for in vain."""
        self._documents: dict[tuple[str, bytes], Document] = {}
        self._crash_lines: set[int] = set()

    def is_reserved(self, name: str) -> bool:
        """Whether the benchmark supplies it, and not the solver."""
        return any(f"{name}/".startswith(f"{each}/") for each in self._reserved)

    def is_trusted(self, trial: Trial) -> bool:
        """False if the grader missed a file that the benchmark would have given it."""
        sought = (name for name in trial.seen.sought if self.is_reserved(name))
        lacking = {name for name in sought if not self.folder.exists({}, name.partition("*")[0])}
        if self.lacks_inputs:
            lacking |= {n for n in self.missing_files(trial) if not self.given.has_path(n)}
        self.lacking |= lacking
        return not lacking

    def missing_files(self, trial: Trial) -> list[str]:
        """What the grader looked for in vain, with a name made up where it takes any."""
        seen, names = trial.seen, []
        for sought in seen.sought:
            name = re.sub(r"\*+|\[[^\]]*\]|\?", "lorem", sought.replace("**/", ""))
            if any(other.startswith(f"{sought}/") for other in seen.sought):
                continue
            if sought in seen.folders:
                name += "/lorem.txt"
            elif name != sought and not suffix_of(name):
                name += ".txt"
            is_own = sought in seen.wrote or "__pycache__" in name or self.is_reserved(name)
            if not is_own and not self.folder.exists(trial.work, name):
                names.append(name)
        return names

    def files_of(self, work: Work) -> dict[str, bytes]:
        """The solver's files, and the reply."""
        names = (n for n in dict.fromkeys([*self.work_files, *work]) if n not in self.inputs)
        contents = {name: self.folder.content(work, name) for name in names}
        return {name: data for name, data in contents.items() if data is not None}

    def document(self, name: str, data: bytes) -> Document | None:
        if (name, data) not in self._documents:
            if len(data) > MAX_DOCUMENT_BYTES or not is_text(name, data):
                return None
            self._documents[name, data] = Document(name, data)
        return self._documents[name, data]

    def documents(self, work: Work) -> dict[str, Document]:
        files = list(self.files_of(work).items())[:MAX_DOCUMENTS]
        return {name: found for name, data in files if (found := self.document(name, data))}

    def attempt(self, action: str, work: Work) -> Trial:
        """Run missing, empty or malformed work. If the grader raises, that is a lead."""
        trial = self.trials.run(work)
        raised = trial.raised
        if raised and not raised.needs_machine and raised.line not in self._crash_lines:
            key = self.source.key_near(raised.line, self.keys())
            if self.lead("crash", key, action, trial, line=raised.line):
                self._crash_lines.add(raised.line)
        return trial

    def keys(self) -> list[str]:
        runs = (self.idle, *(trial.scores for trial in self.trials.past.values()))
        return list(dict.fromkeys(key for scores in runs for key in scores))

    def missing_modules(self) -> list[str]:
        trials = self.trials.past.values()
        raised = (each for trial in trials for each in (*trial.seen.caught, trial.raised) if each)
        own = {name.rpartition("/")[2].partition(".")[0] for name in self.work_files}
        names = {each.module for each in raised if each.module} - own
        return sorted(name for name in names if not self.given.has_name(f"{name}.py"))

    def earned(self, trial: Trial, best: Trial) -> list[str]:
        """The keys that have full marks, and did not have them for doing nothing."""
        keys = []
        for key, score in trial.scores.items():
            full = best.score(key) if self.is_solved and best.score(key) > 0 else 1.0
            if score >= full and score > self.idle.get(key, 0.0):
                keys.append(key)
        has_parts = any(key != OVERALL for key in trial.scores)
        return [key for key in keys if key != OVERALL or not has_parts or len(keys) == 1]

    def lead(
        self,
        kind: str,
        key: str,
        action: str,
        trial: Trial,
        contrast: Trial | None = None,
        **details: Any,
    ) -> bool:
        """`action` names the work, as the subject of a sentence. False if it is no lead."""
        if not all(self.is_trusted(each) for each in (trial, contrast) if each):
            return False
        lead = {"kind": kind, "key": key, "action": action, "line": self.source.line_of(key)}
        lead.update(work=trial.work, score=trial.score(key), **details)
        if contrast:
            lead.update(contrast=contrast.work, contrast_score=contrast.score(key))
        self.leads.append(lead)
        return True
