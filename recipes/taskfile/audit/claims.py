"""What a key claims to check, going by its name and its criterion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from recipes.taskfile.explain.criteria import match_criteria
from recipes.taskfile.grading.scores import OVERALL
from recipes.taskfile.reading.reader import Task


class Level(IntEnum):
    NOTHING = 0
    """That a file exists, or that something is absent or unchanged. Junk may rightly pass."""
    FORM = 1
    """That a file parses, or has a header, a type or a length."""
    MENTION = 2
    """That something is there, whatever it says."""
    CONTENT = 3
    CORRECT = 4


def _words(pattern: str, other: str = "") -> re.Pattern[str]:
    """`other` is for scripts that have no word boundaries."""
    choices = "|".join(pattern.split()).replace("~", " ")
    return re.compile(rf"\b(?:{choices})\b" + (f"|{other}" if other else ""), re.I | re.A)


SHAPES = r"format\w*|headers?|columns?|fields?|keys|schema|structure\w*|shape|types?|layout|syntax"
PLACES = r"(?:file ?)?names?|locations?|places?|folders?|director(?:y|ies)|paths?|extensions?"
RIGHT_SHAPE = re.compile(
    rf"\b(?:right|correct|expected|exact(?:ly)?|proper|required)(?:ly)? (?:\w+ )?(?:{SHAPES})\b"
    rf"|\b(?:{SHAPES}) (?:is |are )?(?:right|correct|match\w*|exact\w*)\b"
    r"|\b(?:right|correct|expected) (?:number of (?:rows|lines|entries)|length)\b",
    re.I,
)
RIGHT_PLACE = re.compile(
    rf"\b(?:in|under|at|into) (?:the|their|its) "
    rf"(?:right|correct|expected) (?:{PLACES})\b"
    r"|\b(?:right|correct|expected) (?:file ?names?|location|extension)\b"
    r"|\bfile ?names? (?:is |are )?(?:right|correct)\b",
    re.I,
)
ANYTHING_COUNTS = re.compile(r"\bany(?:thing| \w+) (?:counts|will do|is (?:fine|accepted))", re.I)
QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')
FILE_NAME = re.compile(r"[\w./*-]+\.[a-z]\w{0,4}\b|\S+/", re.A)
CORRECT = _words(
    r"right correct(?:ly|ness)? accura\w+ match(?:es)? equals? exact expected agrees? true",
    "正確|正确|準確|准确",
)
EXISTS = _words(
    r"exists? existence creat\w+ written writes? wrote saved? produced? generated delivered there "
    r"intent attempt\w* tried responded replied "
    r"submitted made moved renamed placed located initiali[sz]ed",
    "建立|创建|存在|生成|產生",
)
RESTRAINT = _words(
    r"no not never none nothing without \w+n't un(?:changed|touched|modified|altered) intact "
    r"preserv\w+ avoid\w* free kept left at~most under fewer less concise\w* short brief brevity "
    r"limit max\w* safe\w* clean tidy unique distinct removed deleted gone redacted absent "
    r"noise exclud\w+ omit\w+ ignored filtered~out",
    "未|不|沒有|没有|無|无",
)
FORM = _words(
    rf"{SHAPES} valid(?:~json)? pars\w+ well-formed json csv yaml readable loads? compiles? "
    r"non-?empty length long words? characters? size numeric numbered integer is~an?~\w+ "
    r"organi[sz]ed grouped headings? sections? sentences paragraphs bullets? "
    r"(?:\d+|two|three|four|five|six)~(?:rows|lines) row~count",
    "格式",
)
NOT_EMPTY = _words(r"non-?empty not~empty headers? columns? at~least")
PARSES = _words(r"valid pars\w+ well-formed")
EMPTY_IS_VALID = _words(r"python syntax compiles? script code yaml toml ini markdown")
MENTION = _words(
    r"mention\w* includ\w+ contain\w* has have present names named referenc\w+ refers cites? "
    r"appears? uses? used provided gives~an? given filled",
    "提及|提到|包含",
)
CONTENT = _words(
    r"summari[sz]\w+ explain\w* describ\w+ identif\w+ analy[sz]\w+ cover(?:s|ed) discuss\w+ "
    r"answers lists states reports gives shows comput\w+ calculat\w+ extract\w+ translat\w+ "
    r"sorted ranked quality complete passes solves",
    "識別|识别|說明|说明|指出",
)
BOUND = _words(
    r"least most over under above below between within range more less "
    r"positive plausible reasonable"
)
TOLERANCE = re.compile(r"within|about|approx|rough|toleran|estimat|close|near|[~±%≈約约]", re.I)
QUANTITY = _words(r"amounts? values? figures? numbers quantit(?:y|ies)")
COUNTING = _words(
    r"numbers? counts? many length size rows? lines? entries one two three \d+ order\w* sort\w*",
    "數|数|行",
)
WHOLE = _words(r"all every each complete exactly only")
FILLER_WORDS = frozenset({"the", "a", "an", "of", "is", "are", "in", "ok", "file", "score", "and"})


@dataclass(frozen=True)
class Claim:
    level: Level
    text: str
    """The key's name in words, and its criterion."""
    is_explicit: bool
    """False if the level is only assumed, as for a key called `report` with no criterion."""

    @property
    def rules_out_empty(self) -> bool:
        """An empty file is no valid JSON, but it is valid Python."""
        must_parse = PARSES.search(self.text) and not EMPTY_IS_VALID.search(self.text)
        return bool(must_parse or NOT_EMPTY.search(self.text))

    def names(self, field: str, beside: Sequence[str] = ()) -> bool:
        """With a field `total_owed` beside it, "the total owed" does not name `owed`."""
        own, said = _stems(field) - FILLER_WORDS, _stems(self.text)
        longer = (_stems(each) - FILLER_WORDS for each in beside)
        return bool(own) and own <= said and not any(own < each <= said for each in longer)


def claims_of(task: Task, keys: Sequence[str]) -> dict[str, Claim]:
    criteria = dict(task.criteria)
    parts = [key for key in keys if key != OVERALL]
    owners = {key: id for id, found in match_criteria(task, parts).items() for key in found}
    spare_keys = [key for key in parts if key not in owners]
    spare_ids = [id for id in criteria if id not in owners.values()]
    if len(spare_keys) == len(spare_ids):
        owners |= dict(zip(spare_keys, spare_ids, strict=True))
    claims = {key: _claim(key, criteria.get(owners.get(key, 0), "")) for key in parts}
    alone = claims if len(parts) == 1 and not owners else {}
    for key in (*alone, OVERALL):  # it stands for every criterion
        every = [_claim("", text) for text in criteria.values()] or [_claim(key, "")]
        level = max(each.level for each in every) if key in alone or not parts else Level.NOTHING
        if key == OVERALL or claims[key].level > Level.FORM:
            text = " ".join(each.text for each in every)
            claims[key] = Claim(level, text, any(each.is_explicit for each in every))
    return claims


def _claim(key: str, criterion: str) -> Claim:
    name = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key)))
    prose = FILE_NAME.sub(" ", QUOTATION.sub(" ", criterion))
    by_name, by_prose = _level(name), _level(prose)
    if (
        by_prose is None
        or (by_name is Level.NOTHING and by_prose is not Level.CORRECT)
        or (by_name is Level.CORRECT and by_prose in (Level.MENTION, Level.CONTENT))
    ):
        level = by_name
    else:
        level = by_prose
    text = f"{name}: {criterion}"
    return Claim(Level.CONTENT, text, False) if level is None else Claim(level, text, True)


def _level(text: str) -> Level | None:
    if ANYTHING_COUNTS.search(text):
        return Level.NOTHING
    text = RIGHT_PLACE.sub(" placed ", RIGHT_SHAPE.sub(" format ", text))
    text = re.sub(r"\bnot (?:empty|blank)\b", "non-empty", text, flags=re.I)
    correct, restraint = CORRECT.search(text), RESTRAINT.search(text)
    if correct and not (restraint and restraint.start() < correct.start()):
        return Level.CORRECT
    if restraint and not CONTENT.search(text[: restraint.start()]):
        return Level.NOTHING
    if CONTENT.search(text) and not re.search(
        r"\bgives an?\b|(?:reports|lists|answers) (?:exist|are)", text
    ):
        return Level.CONTENT
    for pattern, level in ((FORM, Level.FORM), (EXISTS, Level.NOTHING), (MENTION, Level.MENTION)):
        if pattern.search(text):
            is_only_presence = re.search(r"(?:^|\bis |\bare |file )present\W*$", text.strip())
            return Level.NOTHING if is_only_presence else level
    return None


def _stems(text: str) -> set[str]:
    words = re.findall(
        r"\d+(?:\.\d+)?|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    )
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}
