"""Whether what a report's explanation says of functions and shares follows from the profile."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, combinations

from recipes.pyspy.deliverables import EXPLANATION_LENGTH, TOLERANCE

Shares = Mapping[str, Sequence[float]]
"""For each name in lower case, every percentage that a viewer may show for it."""

MAX_LENGTH = 20_000
MAX_NAMES = 12
SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[。；\n]")
WORD = re.compile(r"(`?)([A-Za-z_][A-Za-z0-9_]*+)(`|\(\))?")
PERCENT = re.compile(r"(?<![\w.,])(\d{1,3}(?:[.,]\d{1,9})?) ?(?:[%％]|per ?cent\b)")
# With these, a percentage is a bound, a ratio, a forecast or a confidence, and not a share.
NO_SHARE = re.compile(
    r"(?i)\b(?:than|under|below|above|over|within|least|most|up to|would|could|should|if|"
    r"confiden\w+|interval|probab\w+|sure|cpu|its|their|rest|remain\w*|others?)\b(?! `)|[<>±≤≥]"
)
HOTTEST = re.compile(
    r"(?i)^[\W_]{0,6}(?:is|was) (?:by far |clearly )?the (?:hottest|widest|slowest|biggest|top)\b"
)


def faults(text: str, shares: Shares, top: Sequence[float], source: str) -> Iterator[str]:
    """`top` is the self time of the hottest functions, in order. `source` is the program's."""
    text = text[:MAX_LENGTH]
    if len(text) >= EXPLANATION_LENGTH and _is_padding(text):
        yield "Its explanation is padding: the same few words or letters, repeated."
    for sentence in SENTENCE_END.split(text):
        words = list(WORD.finditer(sentence))
        named = [word for word in words if word[2].lower() in shares][:MAX_NAMES]
        # A function may be called `main` or `time`, so a plain word is not taken for one.
        as_code = [word for word in words if word[1] or word[3] or "_" in word[2].strip("_")]
        for word in named:
            is_said = word in as_code and HOTTEST.search(sentence[word.end() :][:60])
            if is_said and max(shares[word[2].lower()]) < top[0] - TOLERANCE:
                yield f"Its explanation calls {word[2]} the hottest, which the profile does not."
        figures = [float(each.replace(",", ".")) for each in PERCENT.findall(sentence)]
        if not figures or not as_code or NO_SHARE.search(sentence):
            continue
        if not named:
            if source and not any(word[2] in source for word in as_code):
                yield f"Its explanation gives a share to {as_code[0][2]}, which the profile lacks."
            continue
        allowed = _allowed([shares[word[2].lower()] for word in named], top)
        for figure in figures:
            if all(abs(figure - share) > TOLERANCE for share in allowed):
                yield (
                    f"Its explanation gives {figure:g}% beside {named[0][2]}, which is neither its "
                    "self time nor its total time in the profile."
                )


def _allowed(named: Sequence[Sequence[float]], top: Sequence[float]) -> list[float]:
    """The named functions' shares, their sums and their gaps, and the hottest few together."""
    own = [shares[0] for shares in named]
    pairs = [each for a, b in combinations(own, 2) for each in (a + b, abs(a - b))]
    together = list(accumulate(top))[1:] if len(named) > 1 else []
    return [*(share for shares in named for share in shares), *pairs, sum(own), *together]


def _is_padding(text: str) -> bool:
    words = text.lower().split()
    few_words = len(set(words)) <= min(len(words) // 5, 10)
    return few_words or len(set(text.lower())) < 10
