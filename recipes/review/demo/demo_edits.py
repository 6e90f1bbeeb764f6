"""The edits that a demo can make to result files, to the judge and to OCR."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from recipes.core.engine.recipe import Recipe, guides
from recipes.core.grading.rubric import Rubric
from recipes.core.system.files import decode_for_display
from recipes.core.system.problems import Problem

Answers = Callable[[str, Sequence[str]], bool]
"""A simulated judge's answer to a question's key, given the names of the screenshots."""


def _always_yes(question: str, shown: Sequence[str]) -> bool:
    return True


@dataclass
class DemoFiles:
    """Files by their names under results/, and whether the grader has a judge and OCR."""

    files: dict[str, bytes]
    judge: Answers | None = _always_yes
    judge_fails: bool = False
    has_ocr: bool = True

    def data(self, name: str) -> bytes:
        if name not in self.files:
            raise Problem(f"This needs {name}, which is not there.")
        return self.files[name]

    def text(self, name: str) -> str:
        return decode_for_display(self.data(name))

    def write(self, name: str, text: str) -> None:
        """Replace a file that exists; raise if it doesn't."""
        self.data(name)
        self.files[name] = text.encode(errors="replace")


Edit = Callable[[DemoFiles], None]


@dataclass(frozen=True, eq=False)
class Change:
    id: str
    title: str
    text: str
    edits: tuple[Edit, ...] = ()
    against: tuple["Change", ...] | None = ()
    """The changes that its score is compared with: none for the untouched work."""
    criteria: tuple[int, ...] = ()
    """The criteria that a tour stop is about."""


@dataclass(frozen=True)
class TourStop:
    id: str
    criteria: tuple[int, ...]
    patterns: tuple[str, ...]


@dataclass(frozen=True)
class Demo:
    recipe: Recipe
    rubric: Rubric
    tour: tuple[Change, ...]
    sandbox: tuple[Change, ...]
    scenarios: tuple[Change, ...]
    deliverables: tuple[str, ...]
    """Glob patterns of the result files."""
    recording: Path | None = None
    """A finished workspace for the demo to copy."""


class DemoTexts:
    """Makes changes whose texts are sections of a guide, each `**Title** Sentences.`"""

    def __init__(self, source: str | Path) -> None:
        self._sections = guides(source)

    def change(
        self,
        id: str,
        *edits: Edit,
        against: Change | None = None,
        criteria: tuple[int, ...] = (),
    ) -> Change:
        title, _, text = self._sections[id].removeprefix("**").partition("** ")
        return Change(id, title, text, edits, (against,) if against else (), criteria)

    def opening(self, id: str, *edits: Edit) -> Change:
        """The first change of a list, which has no baseline."""
        return replace(self.change(id, *edits), against=None)

    def tour(self, stops: Sequence[TourStop], judged: int) -> tuple[Change, ...]:
        """From the task and an empty folder, through each deliverable, to the judge's criterion."""
        tour = [self.opening("empty", judge_off, _only([]))]
        for count, stop in enumerate(stops, 1):
            so_far = [pattern for each in stops[:count] for pattern in each.patterns]
            edits = (judge_off, _only(so_far if count < len(stops) else ["*"]))
            tour.append(self.change(stop.id, *edits, against=tour[-1], criteria=stop.criteria))
        if "task" in self._sections:
            tour.insert(0, self.opening("task", judge_off, _only([])))
        return (*tour, self.change("judged", against=tour[-1], criteria=(judged,)))


def matches(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _only(patterns: Collection[str]) -> Edit:
    def edit(state: DemoFiles) -> None:
        state.files = {name: data for name, data in state.files.items() if matches(name, patterns)}

    return edit


def judge_off(state: DemoFiles) -> None:
    state.judge, state.judge_fails = None, False


def judge_fails(state: DemoFiles) -> None:
    state.judge_fails = True


def judge_answers(answers: Answers) -> Edit:
    def edit(state: DemoFiles) -> None:
        state.judge, state.judge_fails = answers, False

    return edit


def judge_denies(question: str) -> Edit:
    def edit(state: DemoFiles) -> None:
        earlier = state.judge or _always_yes
        judge_answers(lambda key, shown: key != question and earlier(key, shown))(state)

    return edit


def no_ocr(state: DemoFiles) -> None:
    state.has_ocr = False


def remove(*names: str) -> Edit:
    def edit(state: DemoFiles) -> None:
        for name in names:
            state.data(name)
            del state.files[name]

    return edit


def copy(source: str, *targets: str) -> Edit:
    return lambda state: state.files.update(dict.fromkeys(targets, state.data(source)))


def overwrite(text: str, *names: str) -> Edit:
    return rewrite(lambda _: text, *names)


def rewrite(change: Callable[[str], str], *names: str) -> Edit:
    def edit(state: DemoFiles) -> None:
        for name in names:
            state.write(name, change(state.text(name)))

    return edit


def deletion(name: str) -> Change:
    text = "The file is gone from the scratch copy."
    return Change(f"delete:{name}", f"Delete {name}", text, (remove(name),))
