"""What `practice` prints."""

import textwrap
from dataclasses import dataclass
from typing import Any

from console.cli.terminal import status_mark
from recipes.core.system.text import printable
from recipes.review.practice.course import Course
from recipes.review.practice.model import Outcome
from recipes.review.practice.session import Session

WIDTH = 80


def topic_rows(course: Course) -> list[dict[str, Any]]:
    progress, upcoming = course.progress, course.next_topic()
    return [
        {
            "recipe": course.name,
            "id": topic.id,
            "title": topic.title,
            "level": topic.level,
            "status": progress.status(topic.id),
            "tried": len(progress.of(topic.id)),
            "solved": progress.solved(topic.id),
            "next": topic == upcoming,
        }
        for topic in course.topics
    ]


def topic_table(course: Course) -> str:
    id_width = max(len(topic.id) for topic in course.topics)
    lines = [f"{course.practice.title}: {course.summary()}", ""]
    for topic in course.topics:
        mark = status_mark(course.progress.status(topic.id).mark)
        lines.append(f"{mark} {topic.id:{id_width}}  {course.describe(topic)}")
    upcoming = f"Next: {course.next_topic().id}. Start it with: opsconsole practice {course.name}"
    return "\n".join([*lines, "", upcoming])


@dataclass(frozen=True)
class Report:
    course: Course
    session: Session
    solution: str | None
    outcome: Outcome | None

    def as_json(self) -> dict[str, Any]:
        exercise = self.session.exercise
        return {
            "recipe": self.course.name,
            "topic": exercise.topic.id,
            "level": exercise.topic.level,
            "seed": exercise.seed,
            "story": exercise.story,
            "code": exercise.code,
            "background": exercise.background,
            "evidence": exercise.evidence_text,
            "target": exercise.target,
            "figures": dict(exercise.figures),
            "hints": self.session.hints,
            "solution": self.solution,
            "result": self._result_json(self.outcome) if self.outcome else None,
        }

    def _result_json(self, outcome: Outcome) -> dict[str, Any]:
        return {
            "passed": outcome.passed,
            "reason": outcome.reason,
            "cause": outcome.cause,
            "text": " ".join([outcome.headline, *outcome.details]),
            "figures": dict(outcome.figures),
            "debrief": self.session.debrief() if outcome.passed else [],
        }

    def as_text(self) -> str:
        parts = self._result(self.outcome) if self.outcome else self._exercise()
        for number, hint in enumerate(self.session.hints, 1):
            parts.append(_wrapped(f"Hint {number}: {hint}"))
        if self.solution:
            parts.append(f"Solution:\n{_indented(self.solution)}")
        if not self.outcome:
            exercise = self.session.exercise
            again = self.course.command(exercise.topic, exercise.seed)
            parts.append(f"Check a fix with: {again} --answer FILE")
        return "\n\n".join(parts)

    def _exercise(self) -> list[str]:
        exercise, practice = self.session.exercise, self.course.practice
        instructions = practice.instructions
        if practice.no_fix:
            instructions += f" If nothing can reach the target, answer: {practice.no_fix}"
        parts = [
            f"{practice.title}, {exercise.topic.level}, seed {exercise.seed}",
            _wrapped(exercise.story),
            _indented(exercise.code),
            exercise.background,
            exercise.evidence_text,
            _wrapped(f"Target: {exercise.target}"),
            _wrapped(instructions),
        ]
        return [part for part in parts if part]

    def _result(self, outcome: Outcome) -> list[str]:
        mark = status_mark("pass" if outcome.passed else "fail")
        details = [*outcome.details, *(self.session.debrief() if outcome.passed else ())]
        return [f"{mark} {_wrapped(outcome.headline)}", *map(_wrapped, details)]


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH)


def _indented(code: str) -> str:
    return textwrap.indent(code, "    ")
