"""Figures as people write them: rounded, with separators, in any unit, with "about" or "over"."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Kind = Literal["time", "percent", "factor", ""]

MILLISECONDS = {"m": 1.0, "毫": 1.0, "s": 1000.0, "秒": 1000.0, "µ": 0.001, "μ": 0.001, "u": 0.001}
ABOUT = r"~|≈|about|around|roughly|approx\w*\.?|nearly|almost|some|约"
MORE = r"[>≥]=?|over|above|more\sthan|at\sleast|exceed\w*|超过"
LESS = r"[<≤]=?|under|below|less\sthan|at\smost|within|up\sto|sub-|低于"
FIGURE = re.compile(
    rf"""(?: (?<![a-z]) (?: (?P<about>{ABOUT}) | (?P<more>{MORE}) | (?P<less>{LESS}) )
             [\s*_]{{0,3}} )?
         (?: (?P<times>(?<![a-z])[x×]\ ?) | (?<![0-9a-z_.,]) )
         (?P<digits> \d{{1,3}}(?:[\ \u00a0\u202f\u2009'’]\d{{3}}){{1,4}}(?!\d)(?:[.,]\d{{1,20}})?
                   | \d{{1,20}}(?:[.,]\d{{1,20}}){{0,5}} )
         (?:e(?P<power>[-+]?\d\d?))? [\s*_]{{0,3}}
         (?: (?P<percent>%|％|percent\b) | (?P<factor>×|倍|x\b|-?fold\b|times\b)
           | (?P<unit>毫秒|秒|(?:ms(?:ecs?)?|milliseconds?|[µμu]s|s(?:ec(?:ond)?s?)?)\b)
           | (?!\d) ) (?P<plus>\+)?""",
    re.I | re.X,
)


class Figure(NamedTuple):
    text: str
    values: tuple[tuple[float, float], ...]
    """Each value that it can mean, with its precision: 1,234 has two."""
    kind: Kind
    scale: float
    """Milliseconds in its unit."""
    bound: Literal["more", "less", ""]
    span: tuple[int, int]

    def matches(self, value: float, scale: float | None = None) -> bool:
        """Whether this is `value`, rounded or cut short."""
        value = abs(value) / (scale or self.scale)
        if self.bound:
            side = 1 if self.bound == "more" else -1
            return any((value - written) * side > -step for written, step in self.values)
        return any(
            -0.5001 * step <= value - written < step + 1e-9 * value for written, step in self.values
        )

    def matches_any(self, values: Iterable[float], scale: float | None = None) -> bool:
        return any(self.matches(value, scale) for value in values)


def figures(text: str) -> Iterator[Figure]:
    for found in FIGURE.finditer(text):
        power = 10.0 ** int(found["power"] or 0)
        values = tuple(
            (value * power, step * power)
            for value, step in _values(found["digits"], approximate=bool(found["about"]))
        )
        unit = (found["unit"] or "").lower()
        factor = found["factor"] or found["times"]
        kind: Kind = "time" if unit else "percent" if found["percent"] else ""
        more = found["more"] or found["plus"]
        if values:
            yield Figure(
                found[0].strip(" \n*_"),
                values,
                kind or ("factor" if factor else ""),
                MILLISECONDS.get(unit[:1], 1.0),
                "more" if more else "less" if found["less"] else "",
                found.span(),
            )


def _values(digits: str, approximate: bool) -> Iterator[tuple[float, float]]:
    digits = re.sub(r"[^\d.,]", "", digits)
    for point, comma in (".,", ",."):
        whole, _, part = digits.partition(point)
        grouped = re.fullmatch(rf"[1-9]\d{{0,2}}(?:[{comma}]\d{{3}})+|\d+", whole)
        # 4.719 is a decimal unless its commas say otherwise: that is how Postgres prints times.
        ambiguous = point == "," and not part and digits.count(".") < 2
        if not grouped or (part and not part.isdigit()) or ambiguous:
            continue
        whole = whole.replace(comma, "")
        value = float(f"{whole}.{part}")
        step = 10.0 ** -len(part)
        if not part and len(kept := whole.rstrip("0")) >= (1 if approximate else 2):
            step = 10.0 ** (len(whole) - len(kept))
        yield value, max(step, value * 0.1) if approximate else step


def format_number(value: float) -> str:
    return f"{value:,.3f}".rstrip("0").rstrip(".")
