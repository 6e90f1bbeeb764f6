"""What the operator answered, was told and tried for one query. It outlasts a restart."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import BadInput
from recipes.postgres.diagnosis.model import Cause, Diagnosis, Trial, Verdict
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.sql.workload import Query
from recipes.postgres.teaching.hints import Hint
from recipes.postgres.teaching.predictions import Answer, Topic

T = TypeVar("T")
VERSION = 1


@dataclass(frozen=True)
class Proposal:
    """What the advisor found. With no DDL, `note` says why."""

    ddl: str
    note: str
    before_ms: float | None = None
    after_ms: float | None = None


class QueryRecord:
    """One file for each thing that happened. An edited query starts a new record."""

    def __init__(self, folder: Path, query: Query) -> None:
        digest = hashlib.sha256(query.sql.encode(errors="replace")).hexdigest()[:8]
        self._folder = folder / f"{query.id.lower()}-{digest}"
        self._query = query.id

    def answers(self) -> tuple[Answer, ...]:
        return tuple(self._read("answer", _answer))

    def hints(self) -> tuple[Hint, ...]:
        return tuple(self._read("hint", lambda s: Hint(int(s["level"]), str(s["text"]))))

    def trials(self) -> tuple[Trial, ...]:
        return tuple(self._read("attempt", self._trial))

    def proposal(self) -> Proposal | None:
        found = list(self._read("proposal", _proposal))
        return found[-1] if found else None

    def add(self, event: Answer | Hint | Proposal) -> None:
        self._write(type(event).__name__.lower(), asdict(event))

    def add_trial(self, trial: Trial) -> None:
        diagnosis = trial.diagnosis
        self._write(
            "attempt",
            {
                "ddl": trial.ddl,
                "verdict": diagnosis.verdict,
                "cause": diagnosis.cause,
                "text": diagnosis.text,
                "next_step": diagnosis.next_step,
                "used": trial.used,
                "before_ms": trial.before_ms,
                "after_ms": trial.after_ms,
                "size_bytes": trial.size_bytes,
                "plan_before": trial.plan_before.raw,
                "plan": trial.plan.raw,
            },
        )

    def _trial(self, stored: dict[str, Any]) -> Trial:
        cause = Cause(stored["cause"]) if stored["cause"] else None
        return Trial(
            str(stored["ddl"]),
            self._query,
            Diagnosis(
                Verdict(stored["verdict"]), cause, str(stored["text"]), str(stored["next_step"])
            ),
            bool(stored["used"]),
            _ms(stored["before_ms"]),
            _ms(stored["after_ms"]),
            int(stored["size_bytes"]),
            parse_plan(str(stored["plan_before"])),
            parse_plan(str(stored["plan"])),
        )

    def _files(self, kind: str) -> list[Path]:
        return sorted(self._folder.glob(f"{kind}-[0-9][0-9][0-9][0-9][0-9].json"))

    def _write(self, kind: str, state: dict[str, Any]) -> None:
        last = max((int(file.stem[-5:]) for file in self._files(kind)), default=0)
        save_state(self._folder / f"{kind}-{last + 1:05}.json", state, VERSION)

    def _read(self, kind: str, convert: Callable[[dict[str, Any]], T]) -> Iterator[T]:
        for file in self._files(kind):
            stored = load_state(file, VERSION)
            try:
                yield convert(stored)
            except (KeyError, TypeError, ValueError, BadInput):  # a damaged file hides no other
                continue


def _answer(stored: dict[str, Any]) -> Answer:
    topic, right = Topic(stored["topic"]), bool(stored["right"])
    return Answer(topic, str(stored["given"]), right, str(stored["feedback"]))


def _proposal(stored: dict[str, Any]) -> Proposal:
    times = _ms(stored["before_ms"]), _ms(stored["after_ms"])
    return Proposal(str(stored["ddl"]), str(stored["note"]), *times)


def _ms(stored: Any) -> float | None:
    return None if stored is None else float(stored)
