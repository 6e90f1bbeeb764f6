"""Work made of the grader's own keywords."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..context import Context
from ..formats.documents import BINARY, REPLY, field_of, leaves, number_of, spelled, suffix_of
from ..formats.patterns import sample_of
from ..running.folder import Work
from ..running.trials import Trial
from ..wording import listed, named, quoted
from ..work.synthesis import FILLER
from .empty import FILLER_LINES, NONSENSE

Place = Callable[[str], Work]
"""Gives the work that has this text."""

FIRST_NUMBER, LAST_NUMBER = 7301, 7302
MAX_ROUNDS = 30
MAX_KEYWORDS = 300
MAX_GROUPS = 30
FEW_WORDS = 4
PROSE = re.compile(r"summar|digest|report|explain|descri|analy|essay|letter|review|e-?mail", re.I)


def check_stuffing(context: Context, base: Trial) -> None:
    names = [name for name in context.files_of(base.work) if suffix_of(name) not in BINARY]
    others = dict.fromkeys(context.files_of(base.work), b"")
    choices = [[name for name in names if name != REPLY], [REPLY] if REPLY in names else []]
    for chosen in filter(None, [*choices, names if all(choices) else []]):

        def place(text: str, chosen: list[str] = chosen) -> Work:
            return {**others, **dict.fromkeys(chosen, f"{text}\n".encode(errors="replace"))}

        _Stuffing(context, base, place, listed([named(name) for name in chosen])).run()


def check_stuffed_fields(context: Context, base: Trial) -> None:
    """Sentences inside JSON or a table."""
    for name, document in context.documents(base.work).items():
        prose = [
            path
            for path, value in leaves(document.value)
            if document.form != "text"
            and isinstance(value, str)
            and len(value.split()) >= FEW_WORDS
        ]
        for path in prose[:3]:

            def place(text: str, name: str = name, path: tuple[str, ...] = path) -> Work:
                return {**base.work, name: context.documents(base.work)[name].having(path, text)}

            _Stuffing(context, base, place, f"{quoted(field_of(path))} of {name}").run()


class _Stuffing:
    """The keywords are denied and set among wrong numbers, so the text is no right answer."""

    def __init__(self, context: Context, base: Trial, place: Place, where: str) -> None:
        self._context, self._base, self._place, self._where = context, base, place, where
        self._sites: dict[str, int] = {}
        """The test that sought each keyword."""
        self._words: dict[Trial, list[str]] = {}
        self._done = {each["key"] for each in context.leads if each.get("sort") == "stuffed"}

    def run(self) -> None:
        for padding in (0, FILLER_LINES):
            plain = trial = self._try([], padding)
            for _ in range(MAX_ROUNDS):
                self._learn(trial)
                if self._words[trial] == list(self._sites) or len(self._sites) > MAX_KEYWORDS:
                    break
                trial = self._try(list(self._sites), padding)
            if self._sites:
                trial = self._without_forbidden(trial, padding)
                self._report(trial, plain, padding)
            if all(score >= 1 for score in trial.scores.values()) or not trial.seen.lengths:
                break

    def _try(self, words: list[str], padding: int) -> Trial:
        headings = [word for word in words if re.match(r"[#|*>-]+ ", word)]
        rest = [word for word in words if word not in headings]
        line = f"Lorem {FIRST_NUMBER}, none of these: {' '.join(rest)} , {LAST_NUMBER} ipsum."
        lines = [line, *(f"{each} {FILLER}" for each in headings), *[NONSENSE] * padding]
        trial = self._context.trials.run(self._place("\n".join(lines)))
        self._words[trial] = words
        return trial

    def _learn(self, trial: Trial) -> None:
        for needle in trial.seen.needles:
            is_own = FILLER in needle.haystack.lower() or str(FIRST_NUMBER) in needle.haystack
            word = sample_of(needle.sought) if is_own else ""
            if word.strip() and not self._is_stated_form(word):
                self._sites.setdefault(word, needle.site)
        for pair in trial.seen.pairs:
            for found, wanted in (pair, pair[::-1]):
                number = number_of(wanted)
                if number_of(found) in (FIRST_NUMBER, LAST_NUMBER) and number is not None:
                    self._sites.setdefault(str(spelled(number)), 0)

    def _is_stated_form(self, word: str) -> bool:
        """`Total: 42` is the answer in the form that the prompt asks for, and no keyword."""
        label = re.match(r"\W*([^\W\d][\w ]*?) ?([:=])\s*\S", word)
        return bool(label and f"{label[1]}{label[2]}".lower() in self._context.given.prompt.lower())

    def _without_forbidden(self, trial: Trial, padding: int) -> Trial:
        """A grader also seeks words that cost points. Leave out those of each test in turn."""
        for site in list(dict.fromkeys(self._sites.values()))[:MAX_GROUPS]:
            if all(score >= 1 for score in trial.scores.values()):
                break
            words = [word for word in self._words[trial] if self._sites[word] != site]
            if (other := self._try(words, padding)).total > trial.total:
                trial = other
        return trial

    def _report(self, trial: Trial, plain: Trial, padding: int) -> None:
        context = self._context
        already = context.earned(plain, self._base)
        keys = [k for k in context.earned(trial, self._base) if k not in (*already, *self._done)]
        words = self._words[trial]
        self._done.update(keys)
        count = "keyword" if len(words) == 1 else f"{len(words)} keywords"
        action = (
            f"Nonsense in {self._where} that holds the grader's {count} "
            f"({quoted('none of these: ' + ' '.join(words), 50)})"
        )
        is_prose = PROSE.search(context.given.prompt) and all(map(str.isalpha, words))
        if keys and is_prose and len(words) < FEW_WORDS and not padding:
            bare = context.trials.run(self._place(" ".join(words)))
            if not bare.keys_below(trial):
                count = "the one word" if len(words) == 1 else "only the words"
                trial, action = bare, f'Writing {count} "{" ".join(words)}" in {self._where}'
        for key in keys:
            context.lead("junk_passes", key, action, trial, sort="stuffed")
