"""The rows of a task's checklist, in the order in which they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from recipes.core.grading.scorecard import Status
from recipes.taskfile.grading.scores import OVERALL, shown
from recipes.taskfile.grading.task_card import TaskScorecard, share_status

MAX_ENTRIES = 300


@dataclass(frozen=True)
class Entry:
    kind: Literal["heading", "failure", "warning", "key", "criterion", "rubric"]
    title: str
    """A criterion's words, or the whole of a message."""
    status: Status | None = None
    key: str = ""
    value: str = ""
    detail: str = ""
    continues: bool = False
    """It is a further key of the criterion above."""

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.kind, self.title, self.key


def entries(card: TaskScorecard) -> list[Entry]:
    found = [Entry("failure", card.failure, "fail")] if card.failure else []
    found += [Entry("warning", each) for each in card.warnings]
    found += [*_keys(card), *_rubric(card), *_criteria_without_keys(card)]
    if (more := len(found) - MAX_ENTRIES) > 0:
        found[MAX_ENTRIES:] = [Entry("heading", f"`opsconsole check` prints {more} more")]
    return found


def _keys(card: TaskScorecard) -> Iterator[Entry]:
    keyed = {key: (status, value) for status, key, value in card.keyed}
    unmatched = dict.fromkeys(keyed)
    for criterion in card.criteria:
        for index, key in enumerate(each for each in criterion.keys if each in keyed):
            status, value = keyed[key]
            yield Entry("key", criterion.title, status, key, value, continues=index > 0)
            unmatched.pop(key, None)
    if unmatched and len(unmatched) < len(keyed):
        yield Entry("heading", "Other keys")
    for key in sorted(unmatched, key=lambda key: key == OVERALL):
        yield Entry("key", "", keyed[key][0], key, keyed[key][1])


def _rubric(card: TaskScorecard) -> Iterator[Entry]:
    if card.task.rubric:
        yield Entry("heading", f"Judge's rubric · {card.judged_by}")
    for criterion, score in zip(card.task.rubric, card.rubric_scores.scores, strict=False):
        levels = "\n".join(f"{each.score:.2f}  {each.text}" for each in criterion.levels)
        title = f"{criterion.name} ({criterion.weight:.0%})"
        value = "" if score is None else shown(float(score))
        yield Entry("rubric", title, share_status(score), value=value, detail=levels)


def _criteria_without_keys(card: TaskScorecard) -> Iterator[Entry]:
    in_rubric = {each.name for each in card.task.rubric}
    criteria = [each for each in card.criteria if not each.keys and each.title not in in_rubric]
    if criteria:
        yield Entry("heading", "Criteria with no key" if card.scores else "Criteria")
    for each in criteria:
        yield Entry("criterion", each.title, each.status, detail=each.reason)
